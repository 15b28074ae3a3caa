//! Linear-scan register allocation, with one interval for each value and no spilling.
//!
//! A result never shares a register with an input of its instruction. That one rule serves
//! instructions that write early, accesses that may be replayed, and copies of tuples.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Bank, Code, Form, ValueId};
use crate::processor::Processor;

/// How many registers of each bank a kernel uses, or may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterCounts {
    pub sgprs: u32,
    pub vgprs: u32,
}

#[derive(Clone, Copy)]
struct Interval {
    start: usize,
    end: usize,
}

/// From each value's first mention to its last, stretched over the loops that must preserve it.
fn intervals(code: &Code) -> Vec<Option<Interval>> {
    let mut intervals = vec![None; code.values.list.len()];
    // Each loop with its parent, and the innermost loop at each position.
    let mut loops: Vec<(Interval, Option<usize>)> = Vec::new();
    let mut loop_at = Vec::with_capacity(code.instructions.len());
    let mut open = None;
    for (position, instruction) in code.instructions.iter().enumerate() {
        let here = Interval { start: position, end: position };
        match (&instruction.form, open) {
            (Form::LoopStart, _) => {
                loops.push((here, open));
                open = Some(loops.len() - 1);
            }
            (Form::LoopEnd, Some(index)) => (loops[index].0.end, open) = (position, loops[index].1),
            _ => {}
        }
        loop_at.push(open);
        for register in instruction.read_registers().chain(instruction.results.iter().copied()) {
            intervals[register.value.index()].get_or_insert(here).end = position;
        }
    }
    let around =
        |position: usize| std::iter::successors(loop_at[position], |&index| loops[index].1).map(|index| loops[index].0);
    for (index, interval) in intervals.iter_mut().enumerate() {
        let (Some(interval), value) = (interval, code.values.list[ValueId::new(index)]) else { continue };
        if value.fixed.is_some() {
            interval.start = 0;
        }
        let Interval { start, end } = *interval;
        interval.end = around(end).take_while(|it| it.start >= start).last().map_or(end, |it| it.end);
        // Later rounds leave a VGPR alone in the lanes that have left, but an SGPR has no lanes.
        if value.bank == Bank::Scalar {
            interval.start = around(start).take_while(|it| it.end < end).last().map_or(start, |it| it.start);
        }
    }
    intervals
}

/// The first register of each value, and how many registers are used; or the bank that ran out.
pub(super) fn allocate(
    code: &Code,
    processor: Processor,
    limits: RegisterCounts,
) -> Result<(SecondaryMap<ValueId, u16>, RegisterCounts), Bank> {
    let intervals = intervals(code).into_iter().enumerate();
    let mut order: Vec<_> = intervals.filter_map(|(index, interval)| Some((ValueId::new(index), interval?))).collect();
    order.sort_by_key(|&(id, interval)| (interval.start, code.values.list[id].fixed.is_none()));

    let limits = [limits.sgprs, limits.vgprs].map(|limit| limit as usize);
    let mut first_register = SecondaryMap::<ValueId, u16>::with_capacity(code.values.list.len());
    let mut taken = [[false; 256]; 2];
    let mut used = [0; 2];
    let mut live = BinaryHeap::<Reverse<(usize, ValueId)>>::new();
    for (id, interval) in order {
        while let Some(&Reverse((_, dead))) = live.peek().filter(|Reverse((end, _))| *end < interval.start) {
            let value = code.values.list[dead];
            taken[value.bank as usize][first_register[dead].into()..][..value.count.into()].fill(false);
            live.pop();
        }
        let value = code.values.list[id];
        let (bank, count) = (value.bank as usize, usize::from(value.count));
        let align = match value.bank {
            Bank::Scalar => count.next_power_of_two().min(4),
            Bank::Vector => {
                if processor == Processor::Gfx942 {
                    count.min(2)
                } else {
                    1
                }
            }
        };
        let lowest_free = taken[bank].iter().position(|taken| !taken).ok_or(value.bank)?;
        let is_free = |&first: &usize| !taken[bank][first..first + count].contains(&true);
        let first = value
            .fixed
            .map(usize::from)
            .or_else(|| (lowest_free.next_multiple_of(align)..=limits[bank] - count).step_by(align).find(is_free));
        let first = first.ok_or(value.bank)?;
        taken[bank][first..first + count].fill(true);
        if first < limits[bank] {
            used[bank] = used[bank].max((first + count) as u32);
        }
        first_register[id] = first as u16;
        live.push(Reverse((interval.end, id)));
    }
    Ok((first_register, RegisterCounts { sgprs: used[0], vgprs: used[1] }))
}
