//! The order of the passes, and the two that are no rules.

mod fallible;
mod fold;
mod loop_shapes;
mod simplify;

use tinytf_tensor::{Result, status};

use crate::ir::Ir;
use crate::plan::Folded;
use crate::rewriter::{Rewriter, explain};
use crate::{Planner, rules};

/// It gives `None` if the IR has nothing for it.
type Pass = (&'static str, fn(&mut Rewriter) -> Option<()>);

/// It is skipped if nothing has changed since it last ran.
const SIMPLIFY: Pass = ("simplify", simplify::run);
const VARIABLES: Pass = ("variables", rules::variables::run);

const PASSES: &[Pass] = &[
    // First, so that nothing comes to wait for a read; and again if a dead branch held the writes.
    VARIABLES,
    SIMPLIFY,
    VARIABLES,
    SIMPLIFY,
    ("loop_shapes", loop_shapes::run),
    SIMPLIFY,
    ("layout", rules::layout::run),
    SIMPLIFY,
    ("canonical", rules::canonical::run),
    SIMPLIFY,
    ("layer_norm", rules::layer_norm::run),
    ("activations", rules::activations::run),
    ("attention", rules::attention::run),
    ("hoisting", rules::hoisting::run),
    ("linear", rules::linear::run),
    SIMPLIFY,
    ("conv_chains", rules::conv_chains::run),
    ("elementwise", rules::elementwise::run),
    ("masks", rules::masks::run),
    ("gates", rules::gates::run),
    ("recurrence", rules::recurrence::run),
    ("counted_loops", rules::counted_loops::run),
];

pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = PASSES.iter().map(|pass| pass.0).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Returns the variables that became constants.
pub fn optimize(ir: &mut Ir, planner: &Planner) -> Result<Vec<Folded>> {
    let settings = planner.settings;
    if settings.explains {
        explain(format_args!("lowered:\n{ir}"));
    }
    // A graph that is wrong from the start is for compiling to refuse.
    let verified =
        (settings.verifies || cfg!(debug_assertions)).then(|| ir.verify().ok()).flatten();
    let (mut rewriter, mut simplified_at) = (Rewriter::new(ir, planner), None);
    for &(name, run) in PASSES {
        let (before, simplifies) = (rewriter.changes, name == SIMPLIFY.0);
        let is_idle = simplifies && simplified_at == Some(before);
        if is_idle || settings.is_off || settings.skipped.contains(&name) {
            continue;
        }
        rewriter.pass = name;
        run(&mut rewriter);
        if simplifies {
            simplified_at = Some(rewriter.changes);
        }
        if rewriter.changes == before {
            continue;
        }
        if let Some(dtypes) = &verified {
            let found = rewriter.ir().verify();
            if found.as_ref() != Ok(dtypes) {
                return Err(status!(
                    Internal,
                    "a bug in tinytf's pass {name}, please report it: {found:?}"
                ));
            }
        }
        if settings.explains {
            explain(format_args!("after {name}:\n{}", rewriter.ir()));
        }
    }
    Ok(rewriter.folded)
}
