//! The registers of the present block that hold a value in a class other than its own.

use rustc_hash::FxHashMap;

use super::operands::Value;
use crate::{RegClass, VReg};

/// Most blocks have no more than this, and a search through them is quicker than a hash.
const LISTED: usize = 6;

#[derive(Default)]
pub(super) struct Copies {
    first: Vec<(Value, RegClass, VReg)>,
    others: FxHashMap<(Value, RegClass), VReg>,
}

impl Copies {
    #[inline]
    pub fn clear(&mut self) {
        self.first.clear();
        if !self.others.is_empty() {
            // Clearing costs as much as the largest block so far, which many small ones should not pay for.
            self.others.clear();
            self.others.shrink_to(256);
        }
    }

    #[inline]
    pub fn get(&self, value: Value, class: RegClass) -> Option<VReg> {
        match self.first.iter().find(|copy| (copy.0, copy.1) == (value, class)) {
            Some(copy) => Some(copy.2),
            None if self.others.is_empty() => None,
            None => self.others.get(&(value, class)).copied(),
        }
    }

    #[inline]
    pub fn insert(&mut self, value: Value, class: RegClass, register: VReg) {
        if self.first.len() < LISTED {
            self.first.push((value, class, register));
        } else {
            self.others.insert((value, class), register);
        }
    }
}
