//! The decision tree against its specification, a scan in rank order; and the pattern compiler's rules.

use std::collections::HashSet;

use fastrand::Rng;
use flatsel_dag::{
    Access, AddressSpace, Builder, CallingConvention, Extension, Flags, Function, NodeId, Op, Ordering, RmwOp, Type,
    Value,
};
use flatsel_matcher::{FeatureSet, Matcher, Source, SourceMap, Table, Target, Trace, compile};

/// Selectors and predicates whose answers are arbitrary, but the same each time.
struct Arbitrary;

impl Target for Arbitrary {
    type Operand = (usize, NodeId);
    type Accepted = [Self::Operand; 4];
    type Refusal = ();

    fn select(&self, selector: usize, _: &Function, _: NodeId, node: NodeId) -> Result<Self::Accepted, ()> {
        if Rng::with_seed(node.as_u32() as u64 * 64 + selector as u64).bool() {
            Ok([(selector, node); 4])
        } else {
            Err(())
        }
    }

    fn holds(&self, predicate: usize, _: &Function, node: NodeId) -> bool {
        !(node.as_u32() as usize + predicate).is_multiple_of(5)
    }
}

const PRELUDE: &str = r#"
include "core.td"
def R : RegisterOperand<"r", 32, [i32]>;
def I : Instruction { let OutOperandList = (outs R:$d); }
def J : Instruction { let OutOperandList = (outs R:$d); let InOperandList = (ins R:$a); }
def Nothing : Instruction;
def F : Feature<"f">;
def HasF : Predicate<(all_of F)>;
foreach op = ["add", "sub", "mul", "shl", "load"] in def !cast<string>(op) : SDNode<op>;
def Pick : ComplexPattern<i32, 1, -2>;
def Lucky : NodePredicate;
class Frag<SDPatternOperator op> : PatFrag<(ops node:$a, node:$b), (op node:$a, node:$b)>;
let IsDivergent = 1 in def divergent_add : Frag<add>;
let HasOneUse = 1 in def lone_mul : Frag<mul>;
let Predicates = [Lucky] in def lucky_sub : Frag<sub>;
def scale : PatFrags<(ops node:$a, node:$b), [(mul node:$a, node:$b), (shl node:$a, node:$b)]>;
"#;

fn try_table(roots: &[&str]) -> Result<Table, String> {
    let stock =
        |name: &str, _: &str| flatsel_patterns::file(name).map(|text| Source::new(name, text)).ok_or_else(String::new);
    let roots =
        roots.iter().enumerate().map(|(index, text)| Source::new(format!("{index}.td"), text.to_string())).collect();
    let mut sources = SourceMap::default();
    compile(&mut sources, roots, stock, None).map_err(|error| error.render(&sources))
}

fn random_function(rng: &mut Rng) -> Function {
    let mut b = Builder::new("f", CallingConvention::Device);
    let mut values = vec![
        b.parameter(Type::I32),
        b.uniform_parameter(Type::I32),
        b.constant(Type::I32, 1),
        b.constant(Type::I32, 16),
    ];
    let pointers = [0, 1, 3, 4, 5].map(|space| b.parameter(Type::pointer(AddressSpace(space))));
    for _ in 0..40 {
        let mut recent = || values[values.len() - 1 - rng.usize(..values.len().min(7))];
        let (x, y) = (recent(), recent());
        let pointer: Value = pointers[rng.usize(..pointers.len())];
        let ty = [Type::I8, Type::I16, Type::I32][rng.usize(..3)];
        let ordering = if rng.bool() { Ordering::NotAtomic } else { Ordering::Monotonic };
        let access = Access { ordering, ..Access::new(b.type_of(pointer).space().unwrap(), ty) };
        let extension = if ty == Type::I32 { Extension::None } else { Extension::ALL[rng.usize(1..4)] };
        match rng.u32(..10) {
            0 => values.push(b.memory(Op::Load, Type::I32, &[pointer], Access { extension, ..access })),
            1 => drop(b.memory(Op::Store, Type::VOID, &[x, pointer], access)),
            2 => {
                let rmw = RmwOp::ALL[rng.usize(..15)];
                values.push(b.memory(
                    Op::AtomicRmw,
                    Type::I32,
                    &[pointer, x],
                    Access { ty: Type::I32, rmw, ordering: Ordering::SeqCst, ..access },
                ));
            }
            3 => {
                let next = b.block("");
                b.jump(next);
                b.switch_to(next);
            }
            _ => {
                let y = if rng.u32(..4) == 0 { values[rng.usize(2..4)] } else { y };
                values.push(b.binary(
                    [Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::LShr][rng.usize(..5)],
                    x,
                    y,
                    Flags::empty(),
                ));
            }
        }
    }
    b.ret(&[]);
    b.finish().unwrap()
}

fn random_shape(rng: &mut Rng, depth: u32, is_root: bool) -> String {
    if !is_root && (depth == 0 || rng.bool()) {
        return ["node", "node", "i32:$same", "imm", "(i32 16)", "(Pick ?)"][rng.usize(..6)].to_owned();
    }
    let op = ["add", "sub", "mul", "shl", "divergent_add", "lone_mul", "lucky_sub", "scale"][rng.usize(..8)];
    format!("({op} {}, {})", random_shape(rng, depth - 1, false), random_shape(rng, depth - 1, false))
}

/// Returns how many nodes matched.
fn compare_with_scan(table: &Table, rng: &mut Rng, functions: usize) -> usize {
    let mut matched = 0;
    for _ in 0..functions {
        let mut features = FeatureSet::default();
        table.records("Feature").filter(|_| rng.bool()).for_each(|feature| features.insert(feature));
        let (matcher, function) = (Matcher::new(table, &features), random_function(rng));
        for node in function.placed_nodes() {
            let mut trace = Trace::default();
            let found = matcher.find(table, &Arbitrary, &function, node, &mut trace);
            assert_eq!(found, matcher.scan(table, &Arbitrary, &function, node, &mut ()), "{node} of {function}");
            assert_eq!(trace.switches.iter().map(|it| it.0).collect::<HashSet<_>>().len(), trace.switches.len());
            assert_eq!(
                trace.selectors.iter().map(|it| (it.0, it.1)).collect::<HashSet<_>>().len(),
                trace.selectors.len()
            );
            let higher = table.patterns().take(found.as_ref().map_or(0, |it| it.pattern.index()));
            higher.for_each(|loser| assert!(trace.failure(table, &function, node, loser).is_some()));
            matched += usize::from(found.is_some());
        }
    }
    matched
}

#[test]
fn the_tree_picks_what_a_scan_picks_on_the_stock_patterns() {
    let table = try_table(&["include \"AMDGPU.td\""]).unwrap();
    assert!(compare_with_scan(&table, &mut Rng::with_seed(1), 30) > 500);
}

#[test]
fn the_tree_picks_what_a_scan_picks_on_random_patterns() {
    let mut rng = Rng::with_seed(2);
    let mut matched = 0;
    for _ in 0..40 {
        let mut text = PRELUDE.to_owned();
        for _ in 0..rng.usize(1..60) {
            let predicates = if rng.bool() { "[HasF]" } else { "[]<Predicate>" };
            let (added, shape) = (rng.i32(-4..5), random_shape(&mut rng, 3, true));
            text +=
                &format!("let AddedComplexity = {added}, OtherPredicates = {predicates} in def : Pat<{shape}, (I)>;\n");
        }
        matched += compare_with_scan(&try_table(&[&text]).unwrap(), &mut rng, 6);
    }
    assert!(matched > 1000, "{matched}");
}

#[test]
fn patterns_rank_by_complexity_then_by_file_then_by_length() {
    let first = format!(
        "{PRELUDE}
        def Long : Pat<(sub i32:$a, i32), (J (J $a))>;
        def Short : Pat<(sub i32:$a, i32), (J $a)>;
        def Literal : Pat<(sub i32, 1), (I)>;
        def Selected : Pat<(lucky_sub (Pick ?), imm), (I)> {{ let AddedComplexity = 10; }}"
    );
    let table = try_table(&[&first, "def Later : Pat<(sub i32:$a, i32), (J (J (J $a)))>;"]).unwrap();
    let ranked: Vec<_> = table.patterns().map(|it| (it.name(), it.complexity())).collect();
    assert_eq!(
        ranked,
        [("Selected", 3 + 1 + (3 - 2) + 3 + 10), ("Literal", 8), ("Later", 3), ("Short", 3), ("Long", 3)]
    );
}

#[test]
fn operands_commute_only_where_that_makes_a_new_variant() {
    let variants =
        |source: &str| try_table(&[&format!("{PRELUDE} def : Pat<{source}, (I)>;")]).unwrap().patterns().len();
    assert_eq!(
        ["(add i32, i32)", "(add i32, imm)", "(sub i32, imm)", "(add (scale i32, imm), i32)"].map(variants),
        [1, 2, 1, 6]
    );
}

#[test]
fn mistakes_are_named() {
    let doubling =
        (1..40).map(|n| format!("def d{n} : PatFrag<(ops node:$a), (add (d{0} node:$a), (d{0} node:$a))>;\n", n - 1));
    let runaway = format!(
        "def d0 : PatFrag<(ops node:$a), (shl node:$a, 1)>; {} def : Pat<(d39 i32), (I)>;",
        doubling.collect::<String>()
    );
    for (text, expected) in [
        ("def : Pat<(add i32:$a, i64:$b), (I)>;", "must have one type"),
        ("def : Pat<(add i64:$a, i64:$b), (J $a)>;", "cannot take i64"),
        ("def : Pat<(add i32:$left, i32), (J $lefty)>;", "`left`"),
        ("def : Pat<(add i32:$a), (I)>;", "takes 2 operands, not 1"),
        ("def : Pat<(add i32:$a, i32), (J $a, $a)>;", "takes 1 operands, not 2"),
        ("def : Pat<(add i32, i32), (Nothing)>;", "has no result"),
        ("def : Pat<(add (load i64), i32), (I)>;", "only be the root"),
        ("def : Pat<(add (Pick $a, $b), i32), (I)>;", "gives 1 operands"),
        ("def plus : SDNode<\"ad\">;", "`add`"),
        (
            "def loop : PatFrag<(ops node:$a), (!cast<PatFrag>(\"loop\") node:$a)>; def : Pat<(loop i32), (I)>;",
            "contains itself",
        ),
        (&runaway, "more than 128 nodes"),
    ] {
        let error = try_table(&[PRELUDE, text]).err().unwrap_or_else(|| panic!("{text} compiles"));
        assert!(error.contains(expected) && error.contains("1.td"), "{text}: {error}");
    }
}

#[test]
fn the_tree_tells_many_literals_apart() {
    let literals = [-3, -1, 0, 1, 5, 16, 255, 1 << 30, 1 << 31, 0xffff_fffd, 1 << 40, i64::MIN];
    let patterns = literals.map(|literal| format!("def : Pat<(sub node, {literal}), (I)>;\n")).concat();
    let table = try_table(&[&format!("{PRELUDE}{patterns}")]).unwrap();
    let mut b = Builder::new("f", CallingConvention::Device);
    let x = b.parameter(Type::I32);
    for bits in literals.into_iter().chain([7, 1 << 29]) {
        let constant = b.constant(Type::I32, i64::from(bits as i32));
        b.binary(Op::Sub, x, constant, Flags::empty());
    }
    b.ret(&[]);
    let (function, matcher) = (b.finish().unwrap(), Matcher::new(&table, &FeatureSet::default()));
    let mut matched = 0;
    for node in function.placed_nodes() {
        let mut trace = Trace::default();
        let found = matcher.find(&table, &Arbitrary, &function, node, &mut trace);
        assert_eq!(found, matcher.scan(&table, &Arbitrary, &function, node, &mut ()), "{node} of {function}");
        assert!(trace.rejections.len() <= 2, "{node} of {function}");
        let above = found.as_ref().map_or(literals.len(), |found| found.pattern.index());
        assert!(table.patterns().take(above).all(|it| trace.failure(&table, &function, node, it).is_some()));
        matched += usize::from(found.is_some());
    }
    assert!(matched >= 9, "{matched} in {function}");
}

#[test]
fn one_run_reports_every_mistake() {
    let text = "def : Pat<(add i32:$a, i32:$b), (J $c)>;\n def : Pat<(sub i32:$a), (J $a)>;";
    let errors = try_table(&[PRELUDE, text]).err().unwrap();
    assert!(errors.contains("1.td:1:") && errors.contains("1.td:2:"), "{errors}");

    let errors =
        try_table(&[PRELUDE, "def : Pat<(ad $a), (I)> { let AddedComplexity = 1; }\n def : Pat<(sbu $a), (I)>;"]);
    let errors = errors.err().unwrap();
    assert!(errors.contains("`ad`") && errors.contains("`sbu`") && errors.matches("error").count() == 2, "{errors}");
}

#[test]
fn ties_are_found_when_patterns_are_compiled() {
    let ties = |first: &str, second: &str| {
        let table = try_table(&[PRELUDE, &format!("def LacksF : Predicate<(not F)>; {first}\n{second}")]).unwrap();
        assert_eq!(table.warnings().len(), usize::from(!table.ties().is_empty()));
        table.ties().len()
    };
    let (left, right) = ("def : Pat<(sub i32:$a, (i32 1)), (J $a)>;", "def : Pat<(sub (i32 1), i32:$a), (I)>;");
    assert_eq!(ties(left, right), 1);
    assert_eq!(ties(left, "def : Pat<(sub i32:$a, (i32 2)), (I)>;"), 0, "the constants differ");
    assert_eq!(ties(left, left), 0, "the results are the same");
    let needs = |predicate: &str, pattern: &str| format!("let SubtargetPredicate = {predicate} in {pattern}");
    assert_eq!(ties(&needs("HasF", left), right), 1);
    assert_eq!(ties(&needs("HasF", left), &needs("LacksF", right)), 0, "no processor has both");
    assert_eq!(ties(left, &format!("{right} def : Pat<(sub (i32 1), (i32 1)), (I)>;")), 0, "a third takes the overlap");
}
