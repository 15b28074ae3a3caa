//! Global, LDS and private memory, with the bounds of every allocation.

use crate::isa::Segment;

use super::Step;

/// The high halves of flat addresses in LDS and in private memory.
pub(super) const SHARED_APERTURE: u64 = 0x1_0000;
pub(super) const PRIVATE_APERTURE: u64 = 0x2_0000;

/// The address of the `index`th allocation. Each starts just below a multiple of 4 GiB, so that
/// address arithmetic that drops a carry goes out of bounds.
pub(super) fn allocation_address(index: usize) -> u64 {
    ((index as u64 + 1) << 34) - 256
}

/// What one wave can reach.
pub(super) struct Memory<'a> {
    pub global: &'a mut [Vec<u8>],
    pub lds: &'a mut [u8],
    /// One for each lane.
    pub private: &'a mut [Vec<u8>],
}

impl Memory<'_> {
    pub fn bytes(&mut self, segment: Segment, lane: usize, address: u64, size: u32) -> Step<&mut [u8]> {
        let low = address & 0xffff_ffff;
        match (segment, address >> 32) {
            (Segment::Flat, SHARED_APERTURE) => within(self.lds, low as i64, size, "LDS"),
            (Segment::Flat, PRIVATE_APERTURE) | (Segment::Scratch, _) => {
                within(&mut self.private[lane], low as i64, size, "private memory")
            }
            _ => {
                let index = (address.wrapping_sub(1 << 33) >> 34) as usize;
                let Some(buffer) = self.global.get_mut(index) else {
                    return Err(format!("out of bounds: no buffer is near address {address:#x}"));
                };
                within(buffer, address.wrapping_sub(allocation_address(index)) as i64, size, "a buffer")
            }
        }
    }
}

fn within<'a>(memory: &'a mut [u8], offset: i64, size: u32, name: &str) -> Step<&'a mut [u8]> {
    let length = memory.len();
    let bytes = usize::try_from(offset).ok().and_then(|start| memory.get_mut(start..start + size as usize));
    bytes.ok_or_else(|| format!("out of bounds: {size} bytes at offset {offset} of {name} of {length} bytes"))
}

/// The little-endian number in up to eight bytes.
pub(super) fn get(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Fills up to eight bytes with the low end of `value`.
pub(super) fn put(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
