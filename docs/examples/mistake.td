// The fragment's name is misspelt.
defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_ADD", "atomic_load_ad_global", i32>;
