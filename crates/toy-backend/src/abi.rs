//! What a kernel and its launch agree on: the first registers, and the layout of each segment.

use flatsel::dag::{AddressSpace, Function, Parameter};
use flatsel::real::PhysReg;

use crate::Error;
use crate::processor::{Generation, Processor};

/// The least that any of the processors gives a lane.
pub(crate) const PRIVATE_LIMIT: u64 = (1 << 17) - 16;
const ARGUMENT_LIMIT: u64 = 1 << 16;

/// A register that a wave starts with. Every kernel asks for all of them, so each has one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    DispatchPacket,
    Arguments,
    GroupX,
    /// On gfx12 it holds z too, in its high half.
    GroupY,
    GroupZ,
    /// Ten bits for each axis.
    WorkitemIds,
}

impl Input {
    pub const ALL: [Self; 6] =
        [Self::DispatchPacket, Self::Arguments, Self::GroupX, Self::GroupY, Self::GroupZ, Self::WorkitemIds];

    /// Where it arrives.
    pub fn place(self, processor: Processor) -> PhysReg {
        match (self, processor.generation()) {
            (Self::DispatchPacket, _) => PhysReg::sgpr(0, 2),
            (Self::Arguments, _) => PhysReg::sgpr(2, 2),
            (Self::WorkitemIds, _) => PhysReg::vgpr(0, 1),
            (Self::GroupX, Generation::Rdna4) => PhysReg::ttmp(9),
            (_, Generation::Rdna4) => PhysReg::ttmp(7),
            _ => PhysReg::sgpr(user_sgpr_count(processor) + self as u16 - Self::GroupX as u16, 1),
        }
    }
}

/// The workgroup ids follow these.
pub(crate) fn user_sgpr_count(processor: Processor) -> u16 {
    if processor.needs_16_initial_sgprs() { 13 } else { 4 }
}

/// Where an object lies in its segment.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub offset: u32,
    pub size: u32,
}

/// Objects laid out one after another.
#[derive(Default)]
pub(crate) struct Segment {
    pub slots: Vec<Slot>,
    pub size: u32,
    pub align: u32,
}

impl Segment {
    /// Places objects of these sizes and alignments, unless they need more than `limit` bytes.
    fn of(objects: impl Iterator<Item = (u64, u32)>, limit: u64) -> Option<Self> {
        let mut segment = Segment::default();
        for (size, align) in objects {
            let offset = u64::from(segment.size).next_multiple_of(align.into());
            segment.size = offset.checked_add(size).filter(|&end| end <= limit)? as u32;
            segment.align = segment.align.max(align);
            segment.slots.push(Slot { offset: offset as u32, size: size as u32 });
        }
        Some(segment)
    }
}

pub(crate) struct Abi {
    pub arguments: Segment,
    pub uses_hidden_arguments: bool,
    pub frame: Segment,
    /// A slot for each global. Those outside LDS, and those whose size the launch gives, are empty.
    pub lds: Segment,
    pub largest_workgroup: u32,
}

impl Abi {
    pub fn new(function: &Function, processor: Processor) -> Result<Self, Error> {
        let too_large =
            |what, limit| Error::new(format!("{what} of `{}` pass {limit} bytes", function.name), function.span);
        // The members of an aggregate come as parameters of their own, without its padding.
        let is_member = |pair: &&[(Parameter, _)]| {
            function.origin_id(pair[0].1).is_some_and(|it| Some(it) == function.origin_id(pair[1].1))
        };
        if let Some(pair) = function.parameters().windows(2).find(is_member) {
            return Err(Error::unsupported(function, pair[0].1, "an aggregate argument that is not `byref`"));
        }
        let arguments = function.parameters().iter().map(|(parameter, _)| match parameter.by_reference {
            Some(size) => (size.into(), parameter.align),
            None => (parameter.ty.bytes().next_power_of_two().into(), parameter.ty.bytes().next_power_of_two()),
        });
        let arguments =
            Segment::of(arguments, ARGUMENT_LIMIT).ok_or_else(|| too_large("the arguments", ARGUMENT_LIMIT))?;
        let frame =
            Segment::of(function.stack_objects().iter().map(|object| (object.size, object.align)), PRIVATE_LIMIT)
                .ok_or_else(|| too_large("the private objects", PRIVATE_LIMIT))?;

        let globals = function
            .globals()
            .iter()
            .map(|it| if it.space == AddressSpace::LDS { (it.size, it.align) } else { (0, 1) });
        let dynamic_align = globals.clone().filter(|&(size, _)| size == 0).map(|(_, align)| align).max();
        let lds = Segment::of(globals.chain([(0, dynamic_align.unwrap_or(1))]), processor.lds_bytes());
        let mut lds = lds.ok_or_else(|| too_large("the LDS objects", processor.lds_bytes()))?;
        // All arrays of unstated size begin where the others end.
        for slot in lds.slots.iter_mut().filter(|slot| slot.size == 0) {
            slot.offset = lds.size;
        }

        let stated = function
            .attribute("amdgpu-flat-work-group-size")
            .and_then(|range| range.split_once(',')?.1.trim().parse().ok());
        let required = function.workgroup_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        let largest_workgroup = required.or(stated).unwrap_or(1024).clamp(1, 1024);
        Ok(Abi { arguments, uses_hidden_arguments: false, frame, lds, largest_workgroup })
    }

    /// The size of the argument segment.
    pub fn argument_bytes(&self) -> u32 {
        const HIDDEN_BYTES: u32 = 256;
        if self.uses_hidden_arguments {
            self.hidden_offset() + HIDDEN_BYTES
        } else {
            self.arguments.size.next_multiple_of(4)
        }
    }

    /// Where the arguments that the runtime adds begin.
    pub fn hidden_offset(&self) -> u32 {
        self.arguments.size.next_multiple_of(8)
    }
}
