//! The system's allocator, with huge pages for large blocks.
//!
//! A large function has tables of many megabytes. In 4 KiB pages, faults and TLB misses take a quarter of its time,
//! and a share that grows with its size. A program that selects such functions can use this as its global allocator.
//!
//! This crate may not know about anything that is allocated.

use std::alloc::{GlobalAlloc, Layout, System};

/// A smaller block may hold no whole huge page, and would gain little for the memory that one takes.
const LARGE: usize = 4 << 20;

const HUGE_PAGE: usize = 2 << 20;
/// Room for what the system's allocator keeps before a block.
const HEADER: usize = 64;

/// Allocates as [`System`] does. On Linux, it asks for huge pages under each large block.
pub struct HugePages;

/// The layout to ask the system for. Linux aligns a mapping to huge pages if it is a whole number of them.
#[inline]
fn padded(layout: Layout) -> Layout {
    if layout.size() < LARGE {
        return layout;
    }
    let size = (layout.size() + HEADER).next_multiple_of(HUGE_PAGE) - HEADER;
    Layout::from_size_align(size, layout.align()).unwrap_or(layout)
}

/// Returns `block`, which is null or has `size` bytes.
#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !block.is_null() {
        advise(block, size);
    }
    block
}

#[cold]
#[cfg(target_os = "linux")]
fn advise(block: *mut u8, size: usize) {
    // Advice on only a part of a mapping would split it, and the system could then no longer grow it in place.
    let before = block.addr() % rustix::param::page_size();
    // SAFETY: this advice changes neither the contents of memory nor the right to use it, and a refusal is harmless.
    let _ = unsafe {
        rustix::mm::madvise(block.wrapping_sub(before).cast(), before + size, rustix::mm::Advice::LinuxHugepage)
    };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize) {}

// SAFETY: each method returns what `System` does. A block is asked for, grown and freed with the same padding of its
// layout, which keeps the alignment and is at least as large.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let layout = padded(layout);
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let layout = padded(layout);
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let size = Layout::from_size_align(size, layout.align()).map_or(size, |new| padded(new).size());
        advised(unsafe { System.realloc(block, padded(layout), size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, padded(layout)) }
    }
}

#[cfg(test)]
mod tests {
    #[global_allocator]
    static ALLOCATOR: super::HugePages = super::HugePages;

    #[test]
    fn large_blocks_keep_their_contents_as_they_grow() {
        let mut numbers = vec![0; super::LARGE / 4];
        (1..=super::LARGE as u32).for_each(|number| numbers.push(number));
        let (zeros, rest) = numbers.split_at(super::LARGE / 4);
        assert!(zeros.iter().all(|&number| number == 0) && rest.iter().copied().eq(1..=super::LARGE as u32));
    }
}
