//! The facts that come from the target rather than the program: an HSA grid has under 2^32 work-items along each
//! dimension, so `workgroup id × workgroup size + work-item id` does not wrap, and a workgroup has at most 1024.

use flatsel_dag::{AddressSpace, CallingConvention, Function, IntrinsicId, NodeId, Op, Type};

/// The most work-items in a workgroup.
pub(crate) const LARGEST_WORKGROUP: u32 = 1024;
/// Where the three 16-bit workgroup sizes stand in the dispatch packet.
const PACKET_SIZES: u64 = 4;
/// Where they stand among the implicit arguments, from code object version 5.
const IMPLICIT_SIZES: u64 = 12;

/// Whether a value is the size of the workgroup along some dimension, read from the dispatch.
pub(crate) fn is_workgroup_size(dag: &Function, id: NodeId) -> bool {
    is_dispatched(dag) && loaded_dimension(dag, id).is_some()
}

/// Whether a 32-bit sum is a work-item's place in the grid.
pub(crate) fn is_global_id(dag: &Function, sum: NodeId) -> bool {
    let is_product = |product: NodeId, dimension: u32| {
        dag[product].op() == Op::Mul
            && either_way(dag, product, |group, size| {
                dag[group].op() == Op::WorkgroupId
                    && dag[group].dimension() == dimension
                    && is_size(dag, size, dimension)
            })
    };
    is_dispatched(dag)
        && (dag[sum].op(), dag[sum].ty()) == (Op::Add, Type::I32)
        && either_way(dag, sum, |product, item| {
            dag[item].op() == Op::WorkitemId && is_product(product, dag[item].dimension())
        })
}

fn either_way(dag: &Function, id: NodeId, holds: impl Fn(NodeId, NodeId) -> bool) -> bool {
    let (a, b) = (dag.operand(id, 0), dag.operand(id, 1));
    holds(a, b) || holds(b, a)
}

fn is_dispatched(dag: &Function) -> bool {
    !dag.outside_hsa && dag.convention == CallingConvention::Kernel
}

fn is_size(dag: &Function, size: NodeId, dimension: u32) -> bool {
    match dag[size].constant() {
        Some(constant) => dag.workgroup_size.is_some_and(|sizes| u64::from(sizes[dimension as usize]) == constant),
        None => loaded_dimension(dag, size) == Some(dimension),
    }
}

/// The dimension whose workgroup size a value is loaded from.
fn loaded_dimension(dag: &Function, size: NodeId) -> Option<u32> {
    let (pointer, offset) = loaded_half(dag, size)?;
    let first = match dag.intrinsic(pointer)? {
        IntrinsicId::DispatchPtr => PACKET_SIZES,
        IntrinsicId::ImplicitArgPtr if !dag.legacy_implicit_arguments => IMPLICIT_SIZES,
        _ => return None,
    };
    (0..3).find(|&dimension| offset == first + 2 * u64::from(dimension))
}

/// The pointer and byte offset of the 16 bits of constant memory that a value is the zero extension of.
fn loaded_half(dag: &Function, id: NodeId) -> Option<(NodeId, u64)> {
    let with_constant = |id: NodeId, op: Op| {
        if dag[id].op() != op {
            return None;
        }
        Some((dag.operand(id, 0), dag[dag.operand(id, 1)].constant()?))
    };
    let (mut source, mut offset) = match (dag[id].op(), with_constant(id, Op::And), with_constant(id, Op::LShr)) {
        (Op::ZExt, ..) if dag[dag.operand(id, 0)].ty() == Type::I16 => (dag.operand(id, 0), 0),
        (_, Some((word, 0xffff)), _) => (word, 0),
        (.., Some((word, 16))) if dag[id].ty() == Type::I32 => (word, 2),
        _ => return None,
    };
    if dag[source].op() == Op::Trunc && dag[source].ty() == Type::I16 {
        source = dag.operand(source, 0);
        if let Some((word, 16)) = with_constant(source, Op::LShr).filter(|_| dag[source].ty() == Type::I32) {
            (source, offset) = (word, 2);
        }
    }
    if let Some((vector, lane)) = with_constant(source, Op::ExtractElement) {
        offset += lane.min(u32::MAX.into()) * u64::from(dag[source].ty().bytes());
        source = vector;
    }
    if dag[source].op() != Op::Load || dag.access(source)?.space != AddressSpace::CONSTANT {
        return None;
    }
    let address = dag.address(source)?;
    let (pointer, start) = with_constant(address, Op::PtrAdd).unwrap_or((address, 0));
    Some((pointer, start.wrapping_add(offset)))
}
