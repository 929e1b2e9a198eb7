//! Static inference: dtypes from the signature, shapes from the row's function, and the values of
//! small constant expressions from its kernel.

use tinytf_compute::Pool;
use tinytf_graph::{Attrs, Fact, OpSchema};
use tinytf_tensor::{DType, PartialShape, Result, Tensor};

use super::{Call, Effect, Entry, Environment, Setup, lookup};

/// Constant expressions up to this many elements are evaluated while a graph is built.
const EVALUATED_ELEMENTS: usize = 512;

/// What a shape function sees. Outputs start with their dtypes and unknown shapes.
pub struct Infer<'a> {
    pub attrs: &'a Attrs,
    pub inputs: &'a [&'a Fact],
    pub outputs: Vec<Fact>,
}

impl<'a> Infer<'a> {
    pub fn shape(&self, input: usize) -> &'a PartialShape {
        &self.inputs[input].shape
    }

    /// The value of an input that is constant.
    pub fn value(&self, input: usize) -> Option<&'a Tensor> {
        self.inputs[input].value.as_ref()
    }

    /// The elements of a constant integer input.
    pub fn ints(&self, input: usize) -> Option<Vec<i64>> {
        self.value(input)?.to_ints().ok()
    }

    /// The only element of a constant integer input.
    pub fn int(&self, input: usize) -> Option<i64> {
        self.value(input)?.to_int().ok()
    }

    /// Gives every output this shape.
    pub fn output(&mut self, shape: PartialShape) -> Result<()> {
        self.outputs.iter_mut().for_each(|output| output.shape = shape.clone());
        Ok(())
    }

    /// Gives the outputs these shapes, in order.
    pub fn outputs(&mut self, shapes: impl IntoIterator<Item = PartialShape>) -> Result<()> {
        self.outputs.iter_mut().zip(shapes).for_each(|(output, shape)| output.shape = shape);
        Ok(())
    }
}

impl Entry {
    /// Applies the shape function to `outputs`, as [`super::Signature::check`] gave them.
    pub fn infer_shapes(
        &self,
        attrs: &Attrs,
        inputs: &[&Fact],
        outputs: Vec<Fact>,
    ) -> Result<Vec<Fact>> {
        let mut infer = Infer { attrs, inputs, outputs };
        let inferred = self.recipe(attrs, inputs).and_then(|recipe| match recipe {
            Some(recipe) => infer.outputs(recipe.results().iter().map(|fact| fact.shape.clone())),
            None => (self.row.shape)(&mut infer),
        });
        inferred.map_err(|error| {
            let shapes: Vec<_> = inputs.iter().take(8).map(|fact| fact.shape.to_string()).collect();
            match shapes.is_empty() {
                true => error,
                false => error.note(format_args!("input shapes: {}", shapes.join(", "))),
            }
        })?;
        Ok(infer.outputs)
    }

    /// The outputs of a pure op whose inputs are all constant. A failure is left for the run.
    pub fn evaluate(
        &self,
        attrs: &Attrs,
        inputs: &[&Fact],
        outputs: &[Fact],
        pool: Pool,
    ) -> Option<Vec<Tensor>> {
        if self.effect() != Effect::Pure || inputs.is_empty() {
            return None;
        }
        let mut values =
            inputs.iter().map(|fact| fact.value.clone()).collect::<Option<Vec<_>>>()?;
        let environment = &Environment::default();
        let setup = Setup { name: self.name, attrs, inputs, outputs, environment, pool };
        let mut results = Vec::new();
        self.build(&setup).ok()?.run(&mut Call { inputs: &mut values, pool }, &mut results).ok()?;
        Some(results)
    }
}

/// The op table, as a graph needs it.
pub struct Schema;

impl OpSchema for Schema {
    fn infer(&self, op: &str, attrs: &mut Attrs, inputs: &[&Fact]) -> Result<Option<Vec<Fact>>> {
        let Some(entry) = lookup(op) else { return Ok(None) };
        let outputs = entry.signature().check(attrs, inputs)?;
        if inputs.iter().any(|fact| fact.dtype == DType::Unknown) {
            return Ok(Some(outputs));
        }
        let outputs = entry.infer_shapes(attrs, inputs, outputs)?;
        let is_small = |fact: &Fact| {
            fact.dtype.is_plain()
                && fact.shape.element_count().is_some_and(|n| n <= EVALUATED_ELEMENTS)
        };
        // A default is meant to be replaced by a feed, so nothing may be derived from it.
        if op != "PlaceholderWithDefault"
            && inputs.iter().all(|fact| fact.value.is_some() && is_small(fact))
            && outputs.iter().all(|fact| fact.value.is_none() && is_small(fact))
            && let Some(values) = entry.evaluate(attrs, inputs, &outputs, Pool::INLINE)
        {
            return Ok(Some(values.into_iter().map(Fact::constant).collect()));
        }
        Ok(Some(outputs))
    }

    fn first_port(&self, op: &str, attrs: &Attrs, output: &str) -> Result<Option<usize>> {
        lookup(op).map(|entry| entry.signature().first_port(attrs, output)).transpose()
    }
}
