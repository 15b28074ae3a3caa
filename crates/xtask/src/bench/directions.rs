//! Inputs of any size, one for each direction in which an input can grow.

/// A name, the smaller size, and the module of a size.
pub type Direction = (&'static str, usize, fn(usize) -> String);

/// The directions in which IR can grow.
pub const DIRECTIONS: [Direction; 13] = [
    ("functions", 3000, |size| repeat(size, |n, _| kernel(&store_at("a", "%id"), n))),
    ("accesses in one block", 5000, |size| {
        let access = |n, _| {
            format!("%v{n} = load i32, ptr addrspace(1) %p\n%j{n} = add i32 %v{n}, %id\n")
                + &store_at(&format!("a{n}"), &format!("%j{n}"))
        };
        kernel(&repeat(size, access), 0)
    }),
    ("accesses that share a base", 5000, |size| {
        let access = |n, _| {
            format!("%j{n} = add nuw nsw i32 %id, {}\n", 37 * n) + &store_at(&format!("a{n}"), &format!("%j{n}"))
        };
        kernel(&repeat(size, access), 0)
    }),
    ("length of an address chain", 10_000, |size| {
        let step = |n, next| {
            format!(
                "%j{n} = xor i32 {}, {n}\n%c{next} = getelementptr inbounds i8, ptr addrspace(1) %c{n}, i32 %j{n}\n",
                ["%id", "%n"][n % 2]
            )
        };
        kernel(
            &format!(
                "%c0 = getelementptr i8, ptr addrspace(1) %p, i32 4\n{}store i32 0, ptr addrspace(1) %c{size}\n",
                repeat(size, step)
            ),
            0,
        )
    }),
    ("accesses along a chain", 5000, |size| {
        let step = |n, next| {
            format!(
                "%c{next} = getelementptr inbounds i32, ptr addrspace(1) %c{n}, i32 %n\nstore i32 0, ptr addrspace(1) %c{next}\n"
            )
        };
        kernel(&format!("%c0 = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %id\n{}", repeat(size, step)), 0)
    }),
    ("shared subexpressions", 10_000, |size| {
        let step = |n, next| format!("%h{n} = lshr i32 %x{n}, 1\n%x{next} = add nuw nsw i32 %x{n}, %h{n}\n");
        kernel(&format!("%x0 = add i32 %id, %n\n{}{}", repeat(size, step), store_at("a", &format!("%x{size}"))), 0)
    }),
    ("D16 candidates", 3000, |size| {
        let pair = |n, _| {
            format!(
                "%s{n} = getelementptr half, ptr addrspace(1) %own, i32 {n}\n%h{n} = load half, ptr addrspace(1) %s{n}\n\
                 %v{n} = insertelement <2 x half> <half 1.0, half poison>, half %h{n}, i32 1\n\
                 store volatile <2 x half> %v{n}, ptr addrspace(1) %p\n"
            )
        };
        let body = format!("%own = getelementptr half, ptr addrspace(1) %p, i32 %id\n{}", repeat(size, pair));
        // gfx942 has D16 loads only without SRAM ECC.
        kernel(&body, 0).replacen(") {", ") \"target-features\"=\"-sramecc\" {", 1)
    }),
    ("blocks", 3000, |size| {
        let guard = |n, _| {
            format!(
                "%c{n} = icmp ult i32 %id, {n}\nbr i1 %c{n}, label %t{n}, label %j{n}\nt{n}:\n{}br label %j{n}\nj{n}:\n",
                store_at(&format!("a{n}"), "%id")
            )
        };
        kernel(&repeat(size, guard), 0)
    }),
    ("nested guards", 3000, |size| {
        let guard = |n, _| {
            format!(
                "%c{n} = icmp ne i32 %id, {n}\nbr i1 %c{n}, label %t{n}, label %end\nt{n}:\n{}",
                store_at(&format!("a{n}"), "%id")
            )
        };
        kernel(&(repeat(size, guard) + "br label %end\nend:\n"), 0)
    }),
    ("loops in a row", 2000, |size| kernel(&repeat(size, |n, _| open_loop(n) + &close_loop(n)), 0)),
    ("loop depth", 1000, |size| {
        kernel(&(repeat(size, |n, _| open_loop(n)) + &repeat(size, |n, _| close_loop(size - 1 - n))), 0)
    }),
    ("phi and switch width", 5000, |size| {
        let cases = repeat(size, |n, _| format!("i32 {n}, label %b{n}\n"));
        let blocks = repeat(size, |n, _| format!("b{n}:\n%j{n} = add nuw nsw i32 %id, {n}\nbr label %join\n"));
        let inputs = repeat(size, |n, _| format!(", [%j{n}, %b{n}]"));
        kernel(
            &format!(
                "switch i32 %id, label %join [{cases}]\n{blocks}join:\n%j = phi i32 [0, %entry]{inputs}\n{}",
                store_at("a", "%j")
            ),
            0,
        )
    }),
    ("phis in one loop", 3000, |size| {
        let phis = repeat(size, |n, _| format!("%i{n} = phi i32 [%id, %entry], [%next{n}, %loop]\n"));
        let steps = repeat(size, |n, next| {
            format!("%next{n} = add nuw nsw i32 %i{n}, {next}\n") + &store_at(&format!("a{n}"), &format!("%i{n}"))
        });
        kernel(
            &format!(
                "br label %loop\nloop:\n{phis}{steps}%c = icmp ult i32 %i0, 999\nbr i1 %c, label %loop, label %end\nend:\n"
            ),
            0,
        )
    }),
];

/// The pieces for each number below `size`. `piece` gets the number and the next.
fn repeat(size: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..size).map(|n| piece(n, n + 1)).collect()
}

fn kernel(body: &str, number: usize) -> String {
    let id = "%id = call i32 @llvm.amdgcn.workitem.id.x()";
    format!("define amdgpu_kernel void @k{number}(ptr addrspace(1) %p, i32 %n) {{\nentry:\n{id}\n{body}ret void\n}}\n")
}

fn store_at(name: &str, index: &str) -> String {
    format!(
        "%{name} = getelementptr inbounds i32, ptr addrspace(1) %p, i32 {index}\nstore i32 %n, ptr addrspace(1) %{name}\n"
    )
}

fn open_loop(n: usize) -> String {
    let head = format!("br label %before{n}\nbefore{n}:\nbr label %loop{n}\nloop{n}:\n");
    format!(
        "{head}%i{n} = phi i32 [%id, %before{n}], [%next{n}, %latch{n}]\n{}",
        store_at(&format!("a{n}"), &format!("%i{n}"))
    )
}

fn close_loop(n: usize) -> String {
    let step = format!("%next{n} = add nuw nsw i32 %i{n}, 64\n%c{n} = icmp ult i32 %next{n}, 4096\n");
    format!("br label %latch{n}\nlatch{n}:\n{step}br i1 %c{n}, label %loop{n}, label %after{n}\nafter{n}:\n")
}

/// Patterns that differ in a constant, so that each is a branch of the decision tree.
pub fn patterns(size: usize) -> String {
    repeat(size, |_, n| format!("def : GCNPat<(i32 (xor i32:$a, (i32 {n}))), (V_XOR_B32_e64 {n}, $a)>;\n"))
}

/// A kernel that matches the last of those patterns.
pub fn literal_kernel(size: usize) -> String {
    kernel(&format!("%x = xor i32 %id, {size}\n{}", store_at("a", "%x")), 0)
}
