//! Writes [`TRAP_IF`] as a branch, which splits its block.

use flatsel_dag::{BlockId, Function, NodeId, TRAP_IF};

use super::{Edit, Writer, names};
use crate::error::Result;

pub(super) fn is_trap(function: &Function, id: NodeId) -> bool {
    function.callee_name(id) == Some(TRAP_IF)
}

impl Writer<'_, '_> {
    /// Once llc has structured control flow, a new branch must be uniform, so the whole wave branches on a vote.
    pub(super) fn write_trap(&mut self, id: NodeId, lines: &mut Vec<Vec<u8>>) {
        let name = String::from_utf8_lossy(&self.fresh(id)).into_owned();
        let mut condition = self.operand(self.function.operand(id, 0), id);
        if self.dialect.requires_lcssa && !self.names.has_convergence_tokens {
            self.declare("llvm.amdgcn.ballot.i64", "i64", "i1");
            let vote = format!("{name}.lanes = call i64 @llvm.amdgcn.ballot.i64(i1 ");
            lines.push([vote.as_bytes(), &condition, b")"].concat());
            lines.push(format!("{name}.any = icmp ne i64 {name}.lanes, 0").into_bytes());
            condition = format!("{name}.any").into_bytes();
        }
        self.declare("llvm.trap", "void", "");
        let label = &name[1..];
        lines.push([b"br i1 ", &condition[..], format!(", label {name}.trap, label {name}").as_bytes()].concat());
        let rest = [
            format!("{label}.trap:"),
            "call void @llvm.trap()".into(),
            format!("br label {name}"),
            format!("{label}:"),
        ];
        lines.extend(rest.map(String::into_bytes));
    }

    fn declare(&mut self, name: &str, result: &str, parameters: &str) {
        self.patch.intrinsics.push((name.to_owned(), format!("declare {result} @{name}({parameters})")));
    }

    /// Notes the label of the last piece of each block that traps split. Phis must name that piece instead.
    pub(super) fn name_last_pieces(&mut self, traps: &[NodeId]) {
        for &trap in traps {
            let block: BlockId = self.function[trap].block().unwrap_or(self.function.entry());
            self.last_pieces.insert(self.function.block_name(block).to_owned(), self.fresh(trap));
        }
    }

    /// The edits that make the source's phis name those pieces, except for the phis that `removals` take away.
    pub(super) fn relabel_phis(&self, removals: &[Edit]) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        if self.last_pieces.is_empty() {
            return Ok(edits);
        }
        for &span in &self.names.phi_spans {
            let next = removals.partition_point(|(removed, _)| removed.end < span.end);
            if removals.get(next).is_some_and(|(removed, _)| removed.start <= span.start) {
                continue;
            }
            for (at, name) in names::incoming_labels(self.text, span)? {
                edits.extend(self.last_pieces.get(&name).map(|label| (at, label.clone())));
            }
        }
        Ok(edits)
    }
}
