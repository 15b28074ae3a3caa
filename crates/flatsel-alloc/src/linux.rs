//! Large blocks are mappings of their own. The system's allocator would write a header into one before it could be
//! advised, which leaves its first 2 MiB in small pages.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

/// A smaller block would gain little for the memory that a huge page takes.
const LARGE: usize = 4 << 20;
const HUGE_PAGE: usize = 2 << 20;
/// The alignment that every mapping has.
const PAGE: usize = 4 << 10;

/// Allocates as [`System`] does, but asks for huge pages under each large block.
pub struct HugePages;

/// The length of a block's mapping, if it has one. Linux aligns a whole number of huge pages to them.
#[inline]
fn mapped(size: usize, layout: Layout) -> Option<usize> {
    (size >= LARGE && layout.align() <= PAGE).then(|| size.next_multiple_of(HUGE_PAGE))
}

/// A new mapping, which is all zeros, or null.
#[cold]
fn map(length: usize) -> *mut u8 {
    // SAFETY: the kernel picks an address that nothing uses. The advice changes no contents, and may be refused.
    unsafe {
        let block = mm::mmap_anonymous(null_mut(), length, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE);
        block.inspect(|&block| _ = mm::madvise(block, length, Advice::LinuxHugepage)).unwrap_or(null_mut()).cast()
    }
}

// SAFETY: a block's layout alone decides whether it is a mapping or the system's, so it is grown and freed as what it
// is. A mapping is aligned for the layout and at least as long.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        mapped(layout.size(), layout).map_or_else(|| unsafe { System.alloc(layout) }, map)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        mapped(layout.size(), layout).map_or_else(|| unsafe { System.alloc_zeroed(layout) }, map)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (mapped(layout.size(), layout), mapped(size, layout)) {
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (Some(old), Some(new)) => unsafe {
                mm::mremap(block.cast(), old, new, MremapFlags::MAYMOVE).unwrap_or(null_mut()).cast()
            },
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match mapped(layout.size(), layout) {
            Some(length) => _ = unsafe { mm::munmap(block.cast(), length) },
            None => unsafe { System.dealloc(block, layout) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{HugePages, LARGE};

    #[global_allocator]
    static ALLOCATOR: HugePages = HugePages;

    #[test]
    fn blocks_keep_their_contents_as_they_grow_and_shrink() {
        for zeros in [10, LARGE / 4] {
            let mut numbers = vec![0; zeros];
            for number in 1..=LARGE as u32 {
                numbers.push(number);
            }
            for kept in [LARGE, LARGE / 3, 100] {
                numbers.truncate(zeros + kept);
                numbers.shrink_to_fit();
                assert!(numbers.iter().copied().eq(std::iter::repeat_n(0, zeros).chain(1..=kept as u32)));
            }
        }
    }
}
