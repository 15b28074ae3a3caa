//! The names of functions, as their authors wrote them.

use cpp_demangle::{DemangleOptions, Symbol};
use flatsel::dag::Quoted;

use crate::text::printable;

fn demangle_with(symbol: &str, options: &DemangleOptions) -> Option<String> {
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return None;
    }
    // Rust's older symbols are valid C++ ones too, but end in a hash.
    let is_rust = symbol.starts_with("_R") || symbol.rsplit_once("17h").is_some_and(|(_, hash)| hash.len() == 17);
    match rustc_demangle::try_demangle(symbol) {
        Ok(name) if is_rust => Some(format!("{name:#}")),
        _ => Symbol::new(symbol).ok()?.demangle_with_options(options).ok(),
    }
}

/// A C++ or Rust symbol in full, such as `ns::scale<float>(float*, int)`. Any other name gives none.
pub fn demangle(symbol: &str) -> Option<String> {
    demangle_with(symbol, &DemangleOptions::new().no_return_type())
}

/// The same, or else the symbol as IR spells it, safe to print.
pub fn display_name(symbol: &str) -> String {
    demangle(symbol).map_or_else(|| format!("@{}", Quoted(symbol)), |name| printable(&name))
}

/// The name without the parameters, such as `ns::scale<float>`, or else the symbol itself.
pub fn short_name(symbol: &str) -> String {
    demangle_with(symbol, &DemangleOptions::new().no_return_type().no_params()).unwrap_or_else(|| symbol.to_owned())
}

/// The same without template arguments either, such as `ns::scale`.
pub fn plain_name(symbol: &str) -> String {
    let mut depth = 0u32;
    let is_outside = |character: &char| {
        let before = depth;
        depth = (depth + u32::from(*character == '<')).saturating_sub(u32::from(*character == '>'));
        before == 0 && depth == 0
    };
    short_name(symbol).chars().filter(is_outside).collect()
}

/// Whether a user means this symbol by `wanted`: the symbol itself, or any of the forms above, with or without the
/// namespaces and the spaces.
pub fn is_called(symbol: &str, wanted: &str) -> bool {
    if symbol == wanted || Some(symbol) == wanted.strip_prefix('@') {
        return true;
    }
    let Some(full) = demangle(symbol) else { return false };
    let wanted = wanted.replace(' ', "");
    let ends_with_wanted = |name: String| {
        name.replace(' ', "").strip_suffix(&wanted).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
    };
    [full, short_name(symbol), plain_name(symbol)].into_iter().any(ends_with_wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_answers_to_each_form_of_its_name() {
        let symbol = "_ZN2ns5scaleIfEEvPT_i";
        assert_eq!(demangle(symbol).unwrap(), "ns::scale<float>(float*, int)");
        for wanted in [symbol, "scale", "ns::scale", "scale<float>", "ns::scale<float>(float *, int)"] {
            assert!(is_called(symbol, wanted), "{wanted}");
        }
        for wanted in ["cale", "scale<int>", "other::scale", "float"] {
            assert!(!is_called(symbol, wanted), "{wanted}");
        }
        assert!(is_called("_ZN7kernels5saxpy17h0123456789abcdefE", "kernels::saxpy"));
    }
}
