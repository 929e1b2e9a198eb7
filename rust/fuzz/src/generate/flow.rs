//! Whole programs: ops in branches, loops and functions, in both of TensorFlow's styles.

use tinytf_formats::proto::op_def::ArgDef;
use tinytf_formats::proto::{FunctionDef, OpDef};
use tinytf_graph::{Attr, Attrs, FunctionRef};
use tinytf_ops::lookup;
use tinytf_tensor::{DType, Result, Tensor};

use super::hints::Fill;
use super::nodes::{Builder, Value};
use crate::fuzzed_ops;

const MAX_DEPTH: usize = 3;

/// Ops that the passes rewrite, or that carry state.
const FAVOURITES: &str = "AddV2 Mul Sub RealDiv Tanh Sigmoid Relu Relu6 LeakyRelu Maximum Minimum \
    Rsqrt Square SquaredDifference Erf Pow Neg MatMul BatchMatMulV2 BiasAdd Conv2D Einsum Pad Mean \
    DepthwiseConv2dNative FusedBatchNormV3 SpaceToBatchND BatchToSpaceND Reshape Transpose Split \
    ExpandDims Squeeze ConcatV2 Pack Unpack StridedSlice Shape Fill Cast Identity IdentityN Less \
    StopGradient SelectV2 Assign AssignAdd ReadVariableOp AssignAddVariableOp TensorListGetItem \
    TensorListSetItem TensorListStack TensorArrayReadV3 TensorArrayWriteV3 Assert NoOp";

fn dtypes(values: &[Value]) -> Vec<DType> {
    values.iter().map(|value| value.dtype).collect()
}

impl Builder<'_> {
    /// A few statements, and a last node that takes their results.
    pub fn program(&mut self) -> Result<()> {
        self.block(0)?;
        let is_fetchable = |value: &&Value| value.dtype != DType::Resource;
        let results = self.scope.iter().rev().take(4).filter(is_fetchable).cloned();
        self.add("IdentityN", &Vec::from_iter(results), Attrs::default()).map(drop)
    }

    fn block(&mut self, depth: usize) -> Result<()> {
        for _ in 0..=self.choices.below(if depth == 0 { 8 } else { 4 }) {
            let (kind, number) = (self.choices.below(16), self.choices.wide());
            let favourite = FAVOURITES.split(' ').cycle().nth(number % 256).and_then(lookup);
            match kind {
                10.. if depth == MAX_DEPTH => {}
                10 => self.switch_and_merge(depth + 1)?,
                11 => self.frame(depth + 1)?,
                12 => self.call(depth + 1, false)?,
                13 => self.call(depth + 1, true)?,
                14 | 15 => self.functional_loop(depth + 1)?,
                8 | 9 => self.op(fuzzed_ops()[number % fuzzed_ops().len()])?,
                _ => self.op(favourite.expect("a favourite is an op"))?,
            }
        }
        Ok(())
    }

    /// The latest values, which a construct takes.
    fn carried(&mut self) -> Result<Vec<Value>> {
        if self.scope.is_empty() {
            let value = self.theme.tensor(DType::F32, ("*", Fill::Noise), &mut Default::default());
            let value = self.source(value?, None)?;
            self.scope.push(value);
        }
        Ok(self.scope.iter().rev().take(1 + self.choices.below(3)).cloned().collect())
    }

    /// A block that sees only `given`, and gives as many values of the same dtypes.
    fn inner_block(&mut self, given: &[Value], depth: usize) -> Result<Vec<Value>> {
        let outer = std::mem::replace(&mut self.scope, given.to_vec());
        self.block(depth)?;
        let mut inner = std::mem::replace(&mut self.scope, outer);
        let latest = |like: &Value| match inner.iter().rposition(|v| v.dtype == like.dtype) {
            Some(position) => inner.remove(position),
            None => like.clone(),
        };
        Ok(given.iter().rev().map(latest).collect::<Vec<_>>().into_iter().rev().collect())
    }

    fn scalar(&mut self, value: Tensor) -> Result<Value> {
        let kind = self.choices.unusual();
        self.source(value, kind)
    }

    fn condition(&mut self) -> Result<Value> {
        let holds = self.choices.below(2) == 0;
        self.scalar(Tensor::scalar(holds))
    }

    fn switch_and_merge(&mut self, depth: usize) -> Result<()> {
        let (condition, mut sides) = (self.condition()?, [Vec::new(), Vec::new()]);
        for value in self.carried()? {
            let outputs = self.add("Switch", &[value, condition.clone()], Attrs::default())?;
            sides.iter_mut().zip(outputs).for_each(|(side, output)| side.push(output));
        }
        let left = self.inner_block(&sides[0], depth)?;
        for pair in left.into_iter().zip(self.inner_block(&sides[1], depth)?) {
            let merged = self.add("Merge", &<[_; 2]>::from(pair), Attrs::default())?;
            self.scope.extend(merged.into_iter().rev());
        }
        Ok(())
    }

    /// A counter, then the carried values.
    fn loop_variables(&mut self) -> Result<Vec<Value>> {
        let carried = self.carried()?;
        Ok([vec![self.constant(Tensor::scalar(0))?], carried].concat())
    }

    fn is_unfinished(&mut self, counter: &Value) -> Result<Value> {
        let limit = self.choices.pick(&[2, 0, 1, 3, 2, 3, 4, i32::MAX]);
        let limit = self.constant(Tensor::scalar(limit))?;
        self.add_one("Less", &[counter.clone(), limit], Attrs::default())
    }

    fn iteration(&mut self, variables: &[Value], depth: usize) -> Result<Vec<Value>> {
        let mut next = self.inner_block(variables, depth)?;
        let one = self.constant(Tensor::scalar(1))?;
        next[0] = self.add_one("AddV2", &[variables[0].clone(), one], Attrs::default())?;
        Ok(next)
    }

    fn frame(&mut self, depth: usize) -> Result<()> {
        let attrs = Attrs::default().with("frame_name", format!("f{}", self.nodes.len()).as_str());
        let (mut heads, mut merged, mut inside) = (Vec::new(), Vec::new(), Vec::new());
        for value in self.loop_variables()? {
            let entered = self.add_one("Enter", &[value], attrs.clone())?;
            heads.push(self.nodes.len());
            merged.push(self.add_one("Merge", &[entered.clone(), entered], Attrs::default())?);
        }
        let condition = self.is_unfinished(&merged[0])?;
        let condition = self.add_one("LoopCond", &[condition], Attrs::default())?;
        for value in merged {
            let outputs = self.add("Switch", &[value, condition.clone()], Attrs::default())?;
            let result = self.add_one("Exit", &outputs[..1], Attrs::default())?;
            self.scope.push(result);
            inside.push(outputs[1].clone());
        }
        for (head, value) in heads.into_iter().zip(self.iteration(&inside, depth)?) {
            let next = self.add_one("NextIteration", &[value], Attrs::default())?;
            self.nodes[head].input[1] = next.name;
        }
        Ok(())
    }

    /// Defines a function, but may name another, which can be the one that is being defined.
    fn function(
        &mut self,
        like: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Attr> {
        let (number, other) = (self.functions.len(), self.choices.byte().checked_sub(240));
        self.functions.push(FunctionDef::default());
        let named = |prefix: &str, values: &[Value]| -> Vec<_> {
            let rename = |(position, value): (usize, &Value)| Value {
                name: format!("{prefix}{position}"),
                dtype: value.dtype,
                is_ref: false,
            };
            values.iter().enumerate().map(rename).collect()
        };
        let declare = |values: Vec<Value>| {
            let argument = |value: Value| ArgDef {
                name: value.name,
                r#type: value.dtype.number(),
                ..ArgDef::default()
            };
            values.into_iter().map(argument).collect()
        };
        let (arguments, outer) = (named("a", like), std::mem::take(&mut self.nodes));
        let was_in_function = std::mem::replace(&mut self.is_in_function, true);
        let returned = body(self, &arguments)?;
        self.is_in_function = was_in_function;
        let (node_def, results) =
            (std::mem::replace(&mut self.nodes, outer), named("r", &returned));
        let effect = node_def.get(self.choices.byte()).map(|node| ("e".into(), node.name.clone()));
        let ret = results.iter().zip(returned).map(|(result, v)| (result.name.clone(), v.name));
        self.functions[number] = FunctionDef {
            ret: ret.collect(),
            control_ret: effect.into_iter().collect(),
            signature: Some(OpDef {
                name: format!("function{number}"),
                input_arg: declare(arguments),
                output_arg: declare(results),
                ..OpDef::default()
            }),
            node_def,
            ..FunctionDef::default()
        };
        let name = format!("function{}", other.map_or(number, |other| other % (number + 1)));
        Ok(Attr::Function(FunctionRef { name, attrs: Attrs::default() }))
    }

    fn call(&mut self, depth: usize, has_branches: bool) -> Result<()> {
        let carried = self.carried()?;
        let mut function = || self.function(&carried, |this, given| this.inner_block(given, depth));
        let (attrs, first) = (Attrs::default().with("Tout", dtypes(&carried)), function()?);
        let results = if !has_branches {
            self.add("StatefulPartitionedCall", &carried, attrs.with("f", first))?
        } else if let (second, 0) = (function()?, self.choices.below(2)) {
            let inputs = [vec![self.condition()?], carried].concat();
            self.add("If", &inputs, attrs.with("then_branch", first).with("else_branch", second))?
        } else {
            let index = self.choices.pick(&[0, 1, -1, 5]);
            let inputs = [vec![self.scalar(Tensor::scalar(index))?], carried].concat();
            self.add("Case", &inputs, attrs.with("branches", vec![first; 2]))?
        };
        self.scope.extend(results);
        Ok(())
    }

    fn functional_loop(&mut self, depth: usize) -> Result<()> {
        let variables = self.loop_variables()?;
        let condition =
            self.function(&variables, |this, v| Ok(vec![this.is_unfinished(&v[0])?]))?;
        let body = self.function(&variables, |this, given| this.iteration(given, depth))?;
        let attrs = Attrs::default().with("cond", condition).with("body", body);
        let results = self.add("While", &variables, attrs)?;
        self.scope.extend(results);
        Ok(())
    }
}
