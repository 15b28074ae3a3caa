//! The simulator on a few instructions at a time: waits, hazards, counts and operands.

use flatsel_sim::simulator::{Fault, Launch, Program, Trace};

/// Runs `code` in one lane, with a buffer's address in `v[2:3]` and 0 in `v0`.
fn run(processor: &str, code: &str) -> Result<Trace, Fault> {
    let wait = if processor == "gfx1200" { "s_wait_kmcnt 0" } else { "s_waitcnt lgkmcnt(0)" };
    let text = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"
k:
s_load_dwordx2 s[0:1], s[0:1], 0\n{wait}\nv_mov_b32 v2, s0\nv_mov_b32 v3, s1
{}
s_endpgm
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size 8\n.amdhsa_group_segment_fixed_size 4
.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8
.amdgpu_metadata
amdhsa.kernels:
  - .name: k
    .args:
      - .value_kind: global_buffer
        .offset: 0
        .size: 8
.end_amdgpu_metadata",
        code.replace("; ", "\n")
    );
    Program::parse(&text)?.run("k", &mut "--group-size=1 u32[1]".parse::<Launch>().unwrap())
}

#[test]
fn a_wait_covers_what_the_hardware_keeps_in_order() {
    let two_flat = "flat_load_dword v4, v[2:3]; flat_load_dword v5, v[2:3]";
    let invalidate = "global_load_b32 v4, v[2:3], off; global_inv";
    let overwrite = "global_load_dword v4, v[2:3], off";
    let cases = [
        ("gfx1100", format!("{two_flat}; s_waitcnt vmcnt(1) lgkmcnt(1); v_mov_b32 v6, v4"), true),
        ("gfx1100", format!("{two_flat}; s_waitcnt vmcnt(1) lgkmcnt(1); v_mov_b32 v6, v5"), false),
        ("gfx1100", format!("{two_flat}; s_waitcnt vmcnt(0); v_mov_b32 v6, v4"), false),
        ("gfx942", format!("{two_flat}; s_waitcnt vmcnt(1) lgkmcnt(1); v_mov_b32 v6, v4"), false),
        ("gfx942", format!("{two_flat}; s_waitcnt lgkmcnt(0); {overwrite}"), true),
        ("gfx942", format!("{two_flat}; {overwrite}"), false),
        ("gfx1200", format!("{invalidate}; s_wait_loadcnt 1; v_mov_b32 v6, v4"), true),
        ("gfx1200", format!("{invalidate}; s_wait_loadcnt 2; v_mov_b32 v6, v4"), false),
    ];
    for (processor, code, is_right) in cases {
        match run(processor, &code) {
            Ok(_) => assert!(is_right, "{processor}: {code}"),
            Err(fault) => {
                assert!(!is_right && fault.message.contains("before the wait"), "{processor}: {code}: {fault}")
            }
        }
    }
}

#[test]
fn on_gfx12_only_the_last_write_of_vcc_needs_its_wait() {
    let start = "s_mov_b64 vcc, 0; v_cndmask_b32 v4, 0, 1, vcc; s_mov_b64 vcc, 1";
    let end = "s_wait_alu depctr_va_vcc(0); v_cndmask_b32 v4, 0, 1, vcc";
    run("gfx1200", &format!("{start}; v_cmp_eq_u32 vcc, v0, v0; {end}")).unwrap();
    assert!(run("gfx1200", &format!("{start}; {end}")).unwrap_err().message.contains("hazard"));
}

#[test]
fn a_run_counts_instructions_by_unit() {
    let code = "s_mov_b32 s2, 3; .Lagain:; ds_write_b32 v0, v0; s_nop 0; v_mov_b32 v4, s2; s_sub_i32 s2, s2, 1; \
                s_cmp_eq_u32 s2, 0; s_cbranch_scc0 .Lagain";
    let Trace { steps, vector, scalar, memory, .. } = run("gfx942", code).unwrap();
    assert_eq!((vector, scalar, memory, steps), (2 + 3, 3 + 3 * 3, 3, 6 + 3 * 6));
}

#[test]
fn m0_indexes_registers() {
    let code = "s_mov_b32 m0, 1; v_movreld_b32 v4, v2; v_movrels_b32 v6, v4; v_mov_b32 v7, v3; global_store_b32 v[6:7], v5, off";
    run("gfx1100", code).unwrap();
    assert!(run("gfx1100", &code.replace("v5, off", "v4, off")).unwrap_err().message.contains("v4 is read before"));
}

#[test]
fn a_signed_comparison_extends_its_16_bit_constant() {
    let is_below = |name| {
        run("gfx1100", &format!("s_mov_b32 s2, 0; {name} s2, 0xf25c; s_cbranch_scc0 .Lend; s_trap 2; .Lend:")).is_err()
    };
    assert_eq!([is_below("s_cmpk_lt_i32"), is_below("s_cmpk_lt_u32")], [false, true]);
}
