//! Random reducible control flow, against an interpreter that runs one work-item at a time.

use std::fmt::Write;

use toy_backend::simulator::Launch;

use crate::cases::{Case, buffer};
use crate::check_everywhere;

/// The first two start uniform and the others divergent.
const VARIABLES: usize = 4;
const ITEMS: u32 = 40;
const ITERATIONS: u32 = 6;

#[derive(Clone, Copy)]
enum Exit {
    Jump(usize),
    /// On a bit of a variable, or on the flag if there is none.
    Branch(Option<(usize, u32)>, [usize; 2]),
    Switch(usize, [usize; 3]),
}

/// It sets `target = target * 5 + source + 3`, exchanges two variables, and may set the flag.
struct Block {
    update: [usize; 2],
    swap: [usize; 2],
    flag_from: Option<usize>,
    exit: Exit,
}

impl Exit {
    fn targets(&self) -> &[usize] {
        match self {
            Exit::Jump(to) => std::slice::from_ref(to),
            Exit::Branch(_, targets) => targets,
            Exit::Switch(_, targets) => targets,
        }
    }
}

/// A random forward graph, and then some edges back to dominators. Block `count` is the end.
fn generate(random: &mut fastrand::Rng, count: usize) -> Vec<Block> {
    let mut dominators = vec![u64::MAX; count + 1];
    dominators[0] = 1;
    let block = |index: usize| {
        // Staying among the uniform variables is likely, so that uniform branches and phis occur.
        let limit = if random.bool() { 2 } else { VARIABLES };
        let [target, source, left, right, tested] = [(); 5].map(|()| random.usize(..limit));
        let mut targets = [index + 1; 3].map(|next| random.usize(next..=count.min(next + 4)));
        let above: Vec<_> = (1..=index).filter(|&other| dominators[index] >> other & 1 == 1).collect();
        targets[1] = index + 1;
        targets[0] = random.choice(above).filter(|_| random.u8(..3) == 0).unwrap_or(targets[0]);
        let exit = match random.u8(..8) {
            0 => Exit::Jump(index + 1),
            1 if targets[0] > index => Exit::Switch(tested, targets),
            2 => Exit::Branch(None, [targets[0], targets[1]]),
            _ => Exit::Branch(Some((tested, random.u32(..4))), [targets[0], targets[1]]),
        };
        for &to in exit.targets().iter().filter(|&&to| to > index) {
            dominators[to] &= dominators[index] | 1 << to;
        }
        Block { update: [target, source], swap: [left, right], flag_from: random.bool().then_some(tested), exit }
    };
    (0..count).map(block).collect()
}

fn interpret(blocks: &[Block], item: u32) -> [u32; VARIABLES] {
    let (mut values, mut flag, mut iterations, mut at) = ([7, 12, item, item * item], false, 0, 0);
    while let Some(block) = blocks.get(at) {
        let [target, source] = block.update;
        values[target] = values[target].wrapping_mul(5).wrapping_add(values[source]).wrapping_add(3);
        values.swap(block.swap[0], block.swap[1]);
        flag = block.flag_from.map_or(flag, |variable| values[variable] & 16 != 0);
        at = match block.exit {
            Exit::Jump(to) => to,
            Exit::Switch(variable, targets) => targets[(values[variable] as usize & 3).min(2)],
            Exit::Branch(test, targets) => {
                iterations += u32::from(targets[0] <= at);
                let holds = test.map_or(flag, |(variable, bit)| values[variable] >> bit & 1 == 1);
                targets[usize::from(!holds || targets[0] <= at && iterations > ITERATIONS)]
            }
        };
    }
    values[0] ^= u32::from(flag);
    values
}

/// A block with one predecessor has no phis, so it uses values of loops that it is outside.
fn to_ir(blocks: &[Block]) -> Result<String, std::fmt::Error> {
    const FLAG: usize = VARIABLES;
    const ROUND: usize = VARIABLES + 1;
    let edges = |to: usize| {
        let ends = blocks
            .iter()
            .enumerate()
            .flat_map(|(from, block)| block.exit.targets().iter().map(move |&end| (from, end)));
        Vec::from_iter(ends.filter(|&(_, end)| end == to).map(|(from, _)| from))
    };
    let mut bodies = Vec::new();
    let mut outgoing: Vec<[String; VARIABLES + 2]> = Vec::new();
    for at in 0..=blocks.len() {
        let mut names = match edges(at)[..] {
            [] => ["%seed", "12", "%item", "%square", "false", "0"].map(String::from),
            [only] => outgoing[only].clone(),
            _ => std::array::from_fn(|index| format!("%p{at}.{index}")),
        };
        let mut out = String::new();
        let Some(block) = blocks.get(at) else {
            writeln!(out, "%wide = zext i1 {} to i32\n%first = xor i32 {}, %wide", names[FLAG], names[0])?;
            names[0] = "%first".to_owned();
            for (index, name) in names[..VARIABLES].iter().enumerate() {
                writeln!(out, "%a{index} = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %item, i32 {index}")?;
                writeln!(out, "store i32 {name}, ptr addrspace(1) %a{index}")?;
            }
            bodies.push(out + "ret void\n");
            break;
        };
        let [target, source] = block.update;
        writeln!(
            out,
            "%m{at} = mul i32 {}, 5\n%s{at} = add i32 %m{at}, {}\n%v{at} = add i32 %s{at}, 3",
            names[target], names[source]
        )?;
        names[target] = format!("%v{at}");
        names.swap(block.swap[0], block.swap[1]);
        let bit = |name: &str, value: &str, bit: u32| {
            format!("%{name}.bit = and i32 {value}, {}\n%{name} = icmp ne i32 %{name}.bit, 0\n", 1 << bit)
        };
        if let Some(variable) = block.flag_from {
            out += &bit(&format!("f{at}"), &names[variable], 4);
            names[FLAG] = format!("%f{at}");
        }
        match block.exit {
            Exit::Jump(to) => writeln!(out, "br label %b{to}")?,
            Exit::Switch(variable, [zero, one, rest]) => {
                writeln!(out, "%k{at} = and i32 {}, 3", names[variable])?;
                writeln!(out, "switch i32 %k{at}, label %b{rest} [i32 0, label %b{zero} i32 1, label %b{one}]")?;
            }
            Exit::Branch(test, [taken, other]) => {
                out.extend(test.map(|(variable, index)| bit(&format!("t{at}"), &names[variable], index)));
                let mut condition = if test.is_some() { format!("%t{at}") } else { names[FLAG].clone() };
                if taken <= at {
                    writeln!(
                        out,
                        "%r{at} = add i32 {}, 1\n%more{at} = icmp ule i32 %r{at}, {ITERATIONS}",
                        names[ROUND]
                    )?;
                    writeln!(out, "%c{at} = and i1 {condition}, %more{at}")?;
                    (names[ROUND], condition) = (format!("%r{at}"), format!("%c{at}"));
                }
                writeln!(out, "br i1 {condition}, label %b{taken}, label %b{other}")?;
            }
        }
        bodies.push(out);
        outgoing.push(names);
    }
    let mut out = "define amdgpu_kernel void @random(ptr addrspace(1) %out, i32 %seed) {\nb0:\n".to_owned();
    out += "%item = call i32 @llvm.amdgcn.workitem.id.x()\n%square = mul i32 %item, %item\n";
    out += &bodies[0];
    for (at, body) in bodies.iter().enumerate().skip(1) {
        writeln!(out, "b{at}:")?;
        let edges = edges(at);
        for index in (0..VARIABLES + 2).filter(|_| edges.len() > 1) {
            let inputs: Vec<_> = edges.iter().map(|&from| format!("[{}, %b{from}]", outgoing[from][index])).collect();
            writeln!(out, "%p{at}.{index} = phi {} {}", if index == FLAG { "i1" } else { "i32" }, inputs.join(", "))?;
        }
        out += body;
    }
    Ok(out + "}\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n")
}

#[test]
fn random_graphs_run_as_each_work_item_would_alone() {
    let count = std::env::var("RANDOM_KERNELS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = random.usize(2..14);
        let blocks = generate(&mut random, size);
        let results: Vec<_> = (0..ITEMS).map(|item| interpret(&blocks, item)).collect();
        let argument = toy_backend::simulator::Argument::Value(7u32.to_le_bytes().into());
        let launch = Launch::new([1; 3], [ITEMS, 1, 1], vec![buffer(&[0u32; VARIABLES * ITEMS as usize]), argument]);
        let case = Case { file: "", kernel: "random", launch, expected: vec![buffer(&results)] };
        check_everywhere(&to_ir(&blocks).unwrap(), &case);
    }
}

#[test]
fn a_long_switch_keeps_few_masks_pending() {
    let cases: String = (0..300).map(|case| format!("i32 {case}, label %case{case}\n")).collect();
    let bodies: String = (0..300)
        .map(|case| format!("case{case}:\nstore i32 {}, ptr addrspace(1) %p\nbr label %end\n", 7 * case))
        .collect();
    let source = format!(
        "define amdgpu_kernel void @choose(ptr addrspace(1) %out) {{
           %item = call i32 @llvm.amdgcn.workitem.id.x()
           %p = getelementptr i32, ptr addrspace(1) %out, i32 %item
           %key = mul i32 %item, 9
           switch i32 %key, label %end [{cases}]
         {bodies}
         end:
           ret void
         }}"
    );
    let launch = Launch::new([1; 3], [ITEMS, 1, 1], vec![buffer(&[0u32; ITEMS as usize])]);
    let results: Vec<u32> = (0..ITEMS).map(|item| if 9 * item < 300 { 63 * item } else { 0 }).collect();
    check_everywhere(&source, &Case { file: "", kernel: "choose", launch, expected: vec![buffer(&results)] });
}
