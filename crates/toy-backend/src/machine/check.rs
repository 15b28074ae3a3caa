//! Checks a register allocation by following values, without intervals or any other part of the allocator.
//!
//! For each register that an instruction reads, the checker walks back along every path, through spills and reloads,
//! and must find that the last write was a definition of the very dword that the original instruction read.
//!
//! A path is that of one lane. While the lane waits for its next block, the wave may run others. Their instructions
//! leave the lane's part of a VGPR alone, but they do overwrite SGPRs.

use flatsel::real::{PhysReg, RegisterFile};
use rustc_hash::FxHashSet;

use super::allocate::Allocation;
use super::code::{Code, Form, Home, Instruction, Marker, Register, VirtualId};
use super::spill::{CARRIER, OFFSET, SAVED_EXEC};

/// One dword of a virtual register.
type Name = (VirtualId, u8);

/// Where one dword can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Location {
    Register(RegisterFile, u16),
    Frame(u32),
}

/// What a write puts into its location.
#[derive(Clone, Copy)]
enum Content {
    Definition(Name),
    CopyOf(Location),
    Garbage,
}

/// One instruction after allocation.
#[derive(Default)]
struct Point {
    /// The block or latch that it is in.
    stop: usize,
    reads: Vec<(Name, Location)>,
    writes: Vec<(Location, Content)>,
    /// Whether it also writes lanes that are off.
    ignores_exec: bool,
    /// The instructions that the wave may have run just before, and for each whether it got here by skipping the stop.
    predecessors: Vec<(usize, bool)>,
}

/// A place on a walk: just before an instruction, with a lane that is running a stop or waiting for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    point: usize,
    lane_stop: usize,
    /// Where the value must be. `None` means that it is overwritten further on, so it had better not exist yet.
    location: Option<Location>,
}

struct Checker<'a> {
    code: &'a Code,
    points: Vec<Point>,
    /// For each stop, the first one that the wave can run while a lane waits for it.
    waits_from: Vec<usize>,
}

/// Checks that `code` with `allocation` computes what `original` does.
pub(super) fn check(original: &[Instruction], code: &Code, allocation: &Allocation) -> Result<(), String> {
    let mut checker = Checker { code, points: describe(original, code, allocation)?, waits_from: Vec::new() };
    checker.connect();
    let mut reads: Vec<_> =
        checker.points.iter().zip(0..).flat_map(|(it, at)| it.reads.iter().map(move |&read| (read, at))).collect();
    reads.sort_by_key(|&((name, _), _)| name);
    for group in reads.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
        let mut seen = FxHashSet::default();
        for &((name @ (id, dword), location), point) in group {
            let start = Position { point, lane_stop: checker.points[point].stop, location: Some(location) };
            if !checker.arrives(name, start, &mut seen) {
                return Err(format!("instruction {point} may not find dword {dword} of {id} in {location:?}"));
            }
        }
    }
    Ok(())
}

/// Pairs each allocated instruction with its original, and lists what it reads and writes.
fn describe(original: &[Instruction], code: &Code, allocation: &Allocation) -> Result<Vec<Point>, String> {
    let dwords =
        |PhysReg { file, first, count, .. }| (first..first + count).map(move |it| Location::Register(file, it));
    let locations = |register: Register| -> Vec<Location> {
        match code.virtuals.list[register.id].home {
            Home::Spilled => {
                (0..register.count).map(|index| Location::Frame(allocation.slot(register.part(index, 1)))).collect()
            }
            _ => dwords(allocation.register(code, register)).collect(),
        }
    };
    let pair = |(before, after): (Register, Register)| {
        (before.offset..).map(move |dword| (before.id, dword)).zip(locations(after))
    };
    let (mut originals, mut points) = (original.iter(), Vec::new());
    for (index, instruction) in code.instructions.iter().enumerate() {
        let mut point = Point::default();
        if let (Form::Spill | Form::Reload, Some(source)) = (&instruction.form, instruction.read_registers().next()) {
            point.ignores_exec = code.virtuals.file(source) == RegisterFile::Sgpr;
            let helpers = if point.ignores_exec { &[OFFSET, SAVED_EXEC, CARRIER][..] } else { &[OFFSET] };
            point.writes.extend(helpers.iter().flat_map(|&helper| dwords(helper)).map(|it| (it, Content::Garbage)));
            point.writes.extend(
                locations(instruction.results[0]).into_iter().zip(locations(source).into_iter().map(Content::CopyOf)),
            );
        } else {
            let before = originals.next().ok_or("an instruction was added")?;
            if (before.results.len(), before.read_registers().count())
                != (instruction.results.len(), instruction.read_registers().count())
            {
                return Err(format!("instruction {index} is not the original one"));
            }
            point.reads = before.read_registers().zip(instruction.read_registers()).flat_map(pair).collect();
            for (name, location) in
                before.results.iter().copied().zip(instruction.results.iter().copied()).flat_map(pair)
            {
                if point.reads.iter().any(|&(other, place)| place == location && other != name) {
                    return Err(format!("instruction {index} has a result and an input in {location:?}"));
                }
                point.writes.push((location, Content::Definition(name)));
            }
        }
        points.push(point);
    }
    if originals.next().is_some() { Err("an instruction was lost".to_owned()) } else { Ok(points) }
}

impl Checker<'_> {
    /// Finds the wave's edges from the markers, and how early each stop's lanes can start to wait.
    fn connect(&mut self) {
        let (instructions, points) = (&self.code.instructions, &mut self.points);
        let (mut skip, mut open_loops, mut loops) = (0, Vec::new(), Vec::new());
        for index in 1..instructions.len() {
            let marker = instructions[index].marker();
            points[index].stop = points[index - 1].stop + usize::from(marker == Some(Marker::Stop));
            if instructions[index - 1].marker() != Some(Marker::LoopEnd) {
                points[index].predecessors.push((index - 1, false));
            }
            match marker {
                Some(Marker::SkipIfIdle) => skip = index,
                Some(Marker::SkipEnd) => points[index].predecessors.push((skip, true)),
                Some(Marker::LoopStart) => open_loops.push(index),
                Some(Marker::LoopEnd) => {
                    let start = open_loops.pop().expect("loops are nested");
                    points[start].predecessors.push((index, false));
                    loops.push(points[start].stop..=points[index].stop);
                }
                _ => {}
            }
        }
        self.waits_from = (0..self.code.stops.len()).collect();
        for (from, successors) in self.code.stops.iter().enumerate() {
            for &to in successors {
                // A lane that leaves a loop waits while others run all of it again.
                let left = loops.iter().filter(|stops| stops.contains(&from) && !stops.contains(&to));
                let first = left.map(|stops| *stops.start()).min().unwrap_or(from + 1);
                self.waits_from[to] = self.waits_from[to].min(first);
            }
        }
    }

    /// Whether every path back from `start` finds the value where it should be, or never finds it defined.
    fn arrives(&self, name: Name, start: Position, seen: &mut FxHashSet<Position>) -> bool {
        let value = self.code.virtuals.list[name.0];
        let mut pending = vec![start];
        while let Some(position) = pending.pop() {
            if !seen.insert(position) {
                continue;
            }
            if let (0, Home::Fixed(first)) = (position.point, value.home)
                && position.location != Some(Location::Register(value.file, first + u16::from(name.1)))
            {
                return false;
            }
            for (point, lane_stop) in self.steps_back(position) {
                let Point { stop, writes, ignores_exec, .. } = &self.points[point];
                let affects_lane = *stop == lane_stop || value.file == RegisterFile::Sgpr || *ignores_exec;
                let writes = if affects_lane { &writes[..] } else { &[] };
                let defines = |content: Content| matches!(content, Content::Definition(defined) if defined == name);
                let location = match writes.iter().rfind(|&&(location, _)| Some(location) == position.location) {
                    Some(&(_, content)) if defines(content) => continue,
                    _ if writes.iter().any(|&(_, content)| defines(content)) => return false,
                    Some(&(_, Content::CopyOf(source))) => Some(source),
                    Some(_) => None,
                    None => position.location,
                };
                pending.push(Position { point, lane_stop, location });
            }
        }
        true
    }

    /// The instructions that can come just before a position, each with the stop that the lane then runs or waits for.
    fn steps_back(&self, position: Position) -> impl Iterator<Item = (usize, usize)> {
        let (here, wanted) = (&self.points[position.point], position.lane_stop);
        here.predecessors.iter().flat_map(move |&(point, skips)| {
            let stop = self.points[point].stop;
            let (was_running, was_same) = if stop == here.stop {
                (false, !(skips && stop == wanted))
            } else {
                (self.code.stops[stop].contains(&wanted), (self.waits_from[wanted]..wanted).contains(&stop))
            };
            [was_running.then_some((point, stop)), was_same.then_some((point, wanted))].into_iter().flatten()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::allocate::RegisterCounts;
    use crate::machine::code::{Operand, Virtuals};

    /// Checks a program in which `a=` defines and `=a` reads the value `a`, and `a>s` and `s<a` spill and reload it.
    /// `places` gives the register or offset of `a`, `b` and so on. Only `s` and `t` are spilled.
    fn is_accepted(file: RegisterFile, stops: &[&[usize]], before: &str, after: &str, places: &[(char, u32)]) -> bool {
        let mut virtuals = Virtuals::new(32);
        let registers = Vec::from_iter(
            ('a'..='t').map(|name| virtuals.add(file, 1, if name >= 's' { Home::Spilled } else { Home::Any })),
        );
        let register = |name: u8| registers[usize::from(name - b'a')];
        let parse = |text: &str| {
            Vec::from_iter(text.split(' ').map(|word| match *word.as_bytes() {
                [b'|'] => Marker::Stop.into(),
                [b'('] => Marker::SkipIfIdle.into(),
                [b')'] => Marker::SkipEnd.into(),
                [b'{'] => Marker::LoopStart.into(),
                [b'}'] => Marker::LoopEnd.into(),
                [b'=', name] => {
                    Instruction { inputs: [register(name).into()].into_iter().collect(), ..Form::Trap.into() }
                }
                [name, b'='] => Instruction::copy(register(name), Operand::Immediate(0)),
                [from, b'>', to] => Instruction::new(Form::Spill, register(to), &[register(from).into()]),
                [from, b'<', to] => Instruction::new(Form::Reload, register(to), &[register(from).into()]),
                _ => unreachable!("{word}"),
            }))
        };
        let none = RegisterCounts::default();
        let mut allocation = Allocation { places: Default::default(), used: none, spilled: none, frame_bytes: 0 };
        for &(name, place) in places {
            allocation.places[register(name as u8).id] = place;
        }
        let code = Code { instructions: parse(after), virtuals, stops: stops.iter().map(|&it| it.into()).collect() };
        check(&parse(before), &code, &allocation).is_ok()
    }

    /// Whether `a` and `b` may share a VGPR, and whether they may share an SGPR.
    fn may_share(stops: &[&[usize]], program: &str) -> [bool; 2] {
        [RegisterFile::Vgpr, RegisterFile::Sgpr].map(|file| {
            assert!(is_accepted(file, stops, program, program, &[('a', 20), ('b', 21)]));
            is_accepted(file, stops, program, program, &[('a', 20), ('b', 20)])
        })
    }

    #[test]
    fn sharing_is_refused_exactly_where_a_lane_would_lose_its_value() {
        assert_eq!(may_share(&[&[]], "| a= =a b= =b"), [true, true]);
        assert_eq!(may_share(&[&[]], "| a= b= =b =a"), [false, false]);
        // The arm that uses `b` runs between the other arm's definition of `a` and the join.
        let diamond: &[&[usize]] = &[&[1, 2], &[3], &[3], &[]];
        assert_eq!(may_share(diamond, "| | ( a= ) | ( b= =b a= ) | ( =a )"), [true, true]);
        assert_eq!(may_share(diamond, "| | ( a= ) | ( b= =b ) | ( =a )"), [true, false]);
        let looping: &[&[usize]] = &[&[1], &[2, 3], &[1], &[]];
        assert_eq!(may_share(looping, "| a= | { ( =a b= =b ) | ( } ) | ( )"), [false, false]);
        // A lane leaves with `a`, and others start another iteration.
        let two_exits: &[&[usize]] = &[&[1], &[2, 5], &[3, 4], &[1], &[], &[]];
        assert_eq!(may_share(two_exits, "| | { ( b= =b ) | ( a= ) | ( } ) | ( =a ) | ( )"), [true, false]);
    }

    #[test]
    fn values_are_followed_through_memory() {
        let is_right = |after, slot_of_t| {
            let places = [('c', 20), ('d', 20), ('s', 0), ('t', slot_of_t)];
            is_accepted(RegisterFile::Vgpr, &[&[]], "| a= b= =a =b", after, &places)
        };
        assert!(is_right("| c= c>s c= c>t s<d =d t<d =d", 4));
        assert!(!is_right("| c= c>s c= c>t s<d =d t<d =d", 0), "one slot for both");
        assert!(!is_right("| c= c>s c= c>t t<d =d t<d =d", 4), "the wrong slot");
        assert!(!is_right("| c= c= c>t s<d =d t<d =d", 4), "no store");
        assert!(!is_right("| c= c>s c= c>t s<d =d =d", 4), "no reload");
    }
}
