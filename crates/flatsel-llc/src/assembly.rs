//! What each function of llc's assembly costs, from its instructions and from llc's comments on it.

use std::collections::HashSet;

/// How many times an instruction counts for each loop around it.
const LOOP_WEIGHT: u64 = 8;
/// Loops deeper than this add no more weight.
const WEIGHED_LOOPS: u32 = 3;
/// Scalar instructions that only wait, or tell the hardware about others.
const NO_WORK: [&str; 6] = ["s_wait", "s_nop", "s_delay", "s_clause", "s_code_end", "s_set_inst_prefetch"];

/// Static figures of one function. One that llc does not give as a number is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// Vector ALU instructions, weighted by loop depth.
    pub vector: u64,
    /// Scalar instructions, weighted likewise.
    pub scalar: u64,
    /// GLOBAL instructions.
    pub accesses: u64,
    /// Those with a scalar base.
    pub scalar_bases: u64,
    /// Vector registers.
    pub vgprs: Option<u64>,
    /// Scalar registers.
    pub sgprs: Option<u64>,
    /// Bytes of scratch memory for each lane.
    pub scratch: Option<u64>,
    /// Waves that fit on one SIMD. Only a kernel has it.
    pub occupancy: Option<u64>,
}

/// The block whose instructions are being read.
#[derive(Default)]
struct Block<'a> {
    label: &'a str,
    depth: u32,
    /// Whether it belongs to the slow copy of a loop, which runs only when a test fails, and so does not count.
    is_fallback: bool,
}

/// Each function's symbol and figures, in the order of the text.
pub fn measure(assembly: &str) -> Vec<(String, Figures)> {
    let mut functions: Vec<(String, Figures)> = Vec::new();
    let (mut block, mut fallback_loops) = (Block::default(), HashSet::new());
    for line in assembly.lines() {
        if let Some((symbol, _)) = line.trim_start().strip_prefix(".type").and_then(|it| it.rsplit_once(",@function")) {
            functions.push((symbol.trim().trim_matches('"').to_owned(), Figures::default()));
            block = Block::default();
        }
        let Some((_, figures)) = functions.last_mut() else { continue };
        let (code, comment) = line.split_once(';').unwrap_or((line, ""));
        if code.starts_with(".LBB") || line.starts_with("; %bb.") {
            let label = code.trim_start_matches(".L").trim_end().trim_end_matches(':');
            block = Block { label, depth: 0, is_fallback: comment.contains(".fallback") };
        }
        match code.strip_prefix('\t') {
            Some(instruction) if !block.is_fallback => figures.count(instruction, block.depth),
            Some(_) => {}
            None => {
                block.read_loops(comment, &mut fallback_loops);
                figures.read_resources(comment);
            }
        }
    }
    functions
}

impl<'a> Block<'a> {
    /// llc says `in Loop: Header=BB0_2 Depth=1` of a block, and of a header `Parent Loop BB0_2 Depth=1` for each loop
    /// around its own and then `This Loop Header: Depth=2`.
    fn read_loops(&mut self, comment: &str, fallback_loops: &mut HashSet<&'a str>) {
        let Some((about, depth)) = comment.rsplit_once("Depth=") else { return };
        self.depth = depth.trim().parse().unwrap_or(self.depth);
        self.is_fallback |= about.split([' ', '=']).any(|word| fallback_loops.contains(word));
        if self.is_fallback && about.contains("Loop Header") {
            fallback_loops.insert(self.label);
        }
    }
}

impl Figures {
    fn count(&mut self, instruction: &str, depth: u32) {
        let weight = LOOP_WEIGHT.pow(depth.min(WEIGHED_LOOPS));
        if instruction.starts_with("v_") {
            // A dual-issue pair is two.
            self.vector += weight * (1 + u64::from(instruction.contains("::")));
        } else if instruction.starts_with("s_") && !NO_WORK.iter().any(|prefix| instruction.starts_with(prefix)) {
            self.scalar += weight;
        } else if ["global_load", "global_store", "global_atomic"].iter().any(|prefix| instruction.starts_with(prefix))
        {
            self.accesses += 1;
            self.scalar_bases += u64::from(instruction.split_whitespace().all(|word| word != "off"));
        }
    }

    fn read_resources(&mut self, comment: &str) {
        let Some((name, value)) = comment.split_once(':') else { return };
        let figure = match name.trim() {
            "NumVgprs" => &mut self.vgprs,
            "NumSgprs" | "TotalNumSgprs" => &mut self.sgprs,
            "ScratchSize" => &mut self.scratch,
            "Occupancy" => &mut self.occupancy,
            _ => return,
        };
        *figure = value.trim().parse().ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_weigh_and_slow_copies_do_not_count() {
        let assembly = "\t.type\tk,@function
; %bb.0:
\ts_load_dword s0, s[0:1], 0x0
\ts_waitcnt lgkmcnt(0)
.LBB0_1:   ; %outer
           ; =>This Loop Header: Depth=1
           ;     Child Loop BB0_2 Depth 2
\tv_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0
.LBB0_2:   ;   Parent Loop BB0_1 Depth=1
           ; =>  This Inner Loop Header: Depth=2
\tglobal_load_dword v0, v1, s[0:1] offset:4
\ts_add_u32 s0, s0, 4
.LBB0_3:   ; %loop.fallback
           ; =>This Inner Loop Header: Depth=1
\tv_mov_b32 v0, 0
; %bb.4:   ;   in Loop: Header=BB0_3 Depth=1
\tv_mov_b32 v0, 0
; %bb.5:
\tglobal_store_dword v[0:1], v2, off offset:4
; TotalNumSgprs: 9
; NumVgprs: max(3, f.num_vgpr)
; Occupancy: 8";
        let expected = Figures {
            vector: 16,
            scalar: 65,
            accesses: 2,
            scalar_bases: 1,
            sgprs: Some(9),
            occupancy: Some(8),
            ..Figures::default()
        };
        assert_eq!(measure(assembly), [("k".to_owned(), expected)]);
    }
}
