//! Holds the optimiser to the best that associativity, commutativity and factoring can find.

use std::fmt::Write;

use egg::{CostFunction, Extractor, Id, Pattern, Rewrite, Runner, SimpleScheduler, StopReason, SymbolLang};
use flatsel::dag::{Function, NodeId, Op};

/// `x`, `y`, `z` and `w` differ between lanes, and `u` and `v` do not.
const ATOMS: [&str; 6] = ["x", "y", "z", "w", "u", "v"];
const FACTORS: [u32; 6] = [1, 2, 3, 4, 6, 12];

/// Vector instructions. A scaling is one, and so is a sum, even with a scaling under it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Price {
    /// The count, less one if a sum can absorb the last instruction.
    absorbed: u32,
    is_not_scaling: bool,
    is_lane: bool,
}

impl Price {
    const UNIFORM: Self = Self { absorbed: 0, is_not_scaling: true, is_lane: false };
    const LANE: Self = Self { is_lane: true, ..Self::UNIFORM };

    fn count(self) -> u32 {
        self.absorbed + u32::from(!self.is_not_scaling)
    }

    fn scaled(self) -> Self {
        if self.is_lane { Self { absorbed: self.count(), is_not_scaling: false, ..self } } else { self }
    }

    fn plus(self, other: Self) -> Self {
        let count = (self.absorbed + other.count()).min(self.count() + other.absorbed) + 1;
        if self.is_lane || other.is_lane { Self { absorbed: count, ..Self::LANE } } else { self }
    }
}

struct Prices;

impl CostFunction<SymbolLang> for Prices {
    /// The count comes first, and of two equal counts the one that a sum can absorb wins.
    type Cost = (u32, Price);

    fn cost<C: FnMut(Id) -> Self::Cost>(&mut self, node: &SymbolLang, mut cost: C) -> Self::Cost {
        let price = match (node.op.as_str(), &node.children[..]) {
            ("+", &[a, b]) => cost(a).1.plus(cost(b).1),
            ("*", &[_, value]) => cost(value).1.scaled(),
            ("saddr", &[base, offset]) if !cost(base).1.is_lane => cost(offset).1,
            ("x" | "y" | "z" | "w", []) => Price::LANE,
            (_, []) => Price::UNIFORM,
            _ => Price { absorbed: 1000, ..Price::LANE },
        };
        (price.count(), price)
    }
}

fn laws() -> Vec<Rewrite<SymbolLang, ()>> {
    let mut equalities = vec![
        ("(+ ?a ?b)".to_owned(), "(+ ?b ?a)".to_owned()),
        ("(+ (+ ?a ?b) ?c)".into(), "(+ ?a (+ ?b ?c))".into()),
        ("(* ?k (+ ?a ?b))".into(), "(+ (* ?k ?a) (* ?k ?b))".into()),
        ("(address (+ ?a ?b))".into(), "(saddr ?a ?b)".into()),
    ];
    for (a, b) in FACTORS[1..].iter().flat_map(|a| FACTORS[1..].iter().map(move |b| (a, b))) {
        equalities
            .extend(FACTORS.contains(&(a * b)).then(|| (format!("(* {a} (* {b} ?a))"), format!("(* {} ?a)", a * b))));
    }
    let law = |from: &String, to: &String| {
        let (left, right): (Pattern<_>, Pattern<_>) = (from.parse().unwrap(), to.parse().unwrap());
        Rewrite::new(format!("{from} = {to}"), left, right).unwrap()
    };
    equalities.iter().flat_map(|(left, right)| [law(left, right), law(right, left)]).collect()
}

/// A random sum of some atoms with factors that divide `room`, for egg and as the name of its IR.
fn sum(rng: &mut fastrand::Rng, atoms: &[&str], room: u32, ir: &mut String) -> (String, String) {
    let factor =
        rng.choice(FACTORS.into_iter().filter(|factor| room.is_multiple_of(*factor)).collect::<Vec<_>>()).unwrap();
    let define = |ir: &mut String, text: String| {
        let name = format!("%t{}", ir.len());
        writeln!(ir, "{name} = {text}").unwrap();
        name
    };
    let (expression, name) = if let [atom] = atoms {
        (atom.to_string(), define(ir, format!("zext i32 %{atom} to i64")))
    } else {
        let (left, right) = atoms.split_at(rng.usize(1..atoms.len()));
        let (left, right) = (sum(rng, left, room / factor, ir), sum(rng, right, room / factor, ir));
        (format!("(+ {} {})", left.0, right.0), define(ir, format!("add i64 {}, {}", left.1, right.1)))
    };
    if factor == 1 {
        (expression, name)
    } else {
        (format!("(* {factor} {expression})"), define(ir, format!("mul i64 {name}, {factor}")))
    }
}

fn price(function: &Function, id: NodeId) -> Price {
    let operand = |index| price(function, function.operand(id, index));
    match function[id].op() {
        _ if !function[id].is_divergent() => Price::UNIFORM,
        Op::Argument => Price::LANE,
        Op::Add => operand(0).plus(operand(1)),
        Op::Shl | Op::MulU24 => operand(0).scaled(),
        other => panic!("{other:?} is no part of a cheap lane offset\n{function}"),
    }
}

#[test]
fn small_sums_cost_what_full_saturation_finds() {
    let (selector, laws, mut rng) = (crate::selector("gfx1100", false), laws(), fastrand::Rng::with_seed(5));
    for _ in 0..30 {
        let mut atoms = ATOMS;
        rng.shuffle(&mut atoms[1..]);
        let atoms = &mut atoms[..rng.usize(1..=4)];
        rng.shuffle(atoms);
        let mut ir = String::new();
        let (expression, offset) = sum(&mut rng, atoms, 12, &mut ir);
        let lanes = ATOMS[..4].iter().map(|name| format!("i32 range(i32 0, 4096) %{name}, ")).collect::<String>();
        let mut function = crate::read(&format!(
            "define void @f({lanes} i32 inreg %u, i32 inreg %v, ptr addrspace(1) inreg %p) {{
               {ir} %a = getelementptr i8, ptr addrspace(1) %p, i64 {offset}
               store i8 0, ptr addrspace(1) %a  ret void }}"
        ));
        selector.worker().optimise_addresses(&mut function).unwrap();
        let address = function.placed_nodes().find_map(|id| function.address(id)).unwrap();
        let (base, extension) = (function.operand(address, 0), function.operand(address, 1));
        assert!(!function[base].is_divergent() && function[extension].op() == Op::ZExt, "{function}");

        let start = format!("(address (+ p {expression}))").parse().unwrap();
        let runner = Runner::default().with_scheduler(SimpleScheduler).with_time_limit(std::time::Duration::MAX);
        let runner = runner.with_node_limit(1 << 20).with_iter_limit(100).with_expr(&start).run(&laws);
        assert!(matches!(runner.stop_reason, Some(StopReason::Saturated)));
        let ((best, _), found) = Extractor::new(&runner.egraph, Prices).find_best(runner.roots[0]);
        assert_eq!(price(&function, function.operand(extension, 0)).count(), best, "{found}\n{function}");
    }
}
