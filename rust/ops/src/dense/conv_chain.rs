//! Fused convolutions in a row, whose large intermediate images are never held whole.

use smallvec::SmallVec;
use tinytf_compute::conv::{Link, convolve_in_bands, suits_bands};

use super::conv::{Conv, Kind, output_shape};
use super::exhausted;
use super::fusion::Fusion;
use super::sliding::Image;
use crate::prelude::*;

/// Each of `links` has the attributes of a `_FusedConv`, and a filter and a bias in `weights`.
pub(super) const OPS: &[Op] = &[Op::new(
    "_ConvChain(input: float32, weights: N * float32, residual: R * float32) -> output: float32;
     links: list(func)",
    shape,
    build,
)];

/// The links' attributes, once they are seen to fit the inputs.
fn links_of(attrs: &Attrs) -> Result<Vec<&Attrs>> {
    let links = attrs.functions("links")?;
    let fits = !links.is_empty() && attrs.size("N")? == 2 * links.len() && attrs.size("R")? <= 1;
    ensure!(fits, "each link takes a filter and a bias, and the last at most one residual");
    Ok(links.into_iter().map(|link| &link.attrs).collect())
}

fn shape(infer: &mut Infer) -> Result<()> {
    let (links, mut shape) = (links_of(infer.attrs)?, infer.shape(0).clone());
    for (index, attrs) in links.iter().enumerate() {
        shape = output_shape(attrs, Kind::of_fused(attrs)?, &shape, infer.shape(1 + 2 * index))?;
    }
    match infer.inputs.get(1 + 2 * links.len()) {
        Some(residual) => infer.output(shape.broadcast(&residual.shape)?),
        None => infer.output(shape),
    }
}

struct ConvChain {
    links: Vec<Conv>,
}

fn build(setup: &Setup) -> KernelResult {
    let all = links_of(setup.attrs)?;
    let (mut input, mut links) = (setup.inputs[0].without_value(), Vec::new());
    for (index, &attrs) in all.iter().enumerate() {
        let kind = Kind::of_fused(attrs)?;
        let inputs = [&[&input], &setup.inputs[own_inputs(index, all.len(), setup.inputs.len())]];
        let own = Setup { attrs, inputs: &inputs.concat(), ..*setup };
        links.push(Conv::new(&own, kind, Fusion::internal(&own)?)?);
        input.shape = output_shape(attrs, kind, &input.shape, &own.inputs[1].shape)?;
    }
    Ok(Box::new(ConvChain { links }))
}

/// Where a link's filter, bias and any residual are among all the inputs.
fn own_inputs(link: usize, links: usize, inputs: usize) -> std::ops::Range<usize> {
    1 + 2 * link..if link + 1 == links { inputs } else { 3 + 2 * link }
}

impl ConvChain {
    /// The inputs of a link as a node of its own.
    fn take_inputs(&self, call: &mut Call, link: usize, input: Tensor) -> SmallVec<[Tensor; 4]> {
        let own = own_inputs(link, self.links.len(), call.inputs.len());
        std::iter::once(input).chain(own.map(|index| call.take(index))).collect()
    }

    /// The links for an input of this shape, if each has its filter prepared.
    fn prepared<'a>(&'a self, input: &[usize], weights: &'a [Tensor]) -> Option<Vec<Link<'a>>> {
        let mut image = self.links[0].image(input).ok()?;
        let link = |(conv, weights): (&'a Conv, &'a [Tensor])| {
            let link = conv.as_link(&image, &weights[1])?;
            image = Image::output_of(&link.conv.window, link.conv.outputs);
            Some(link)
        };
        self.links.iter().zip(weights.chunks(2)).map(link).collect()
    }
}

impl Kernel for ConvChain {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (mut value, pool, last) = (call.take(0), call.pool, self.links.len() - 1);
        let weights: SmallVec<[_; 6]> = call.inputs[1..3 + 2 * last].iter().cloned().collect();
        let links = self.prepared(value.shape(), &weights);
        if let Some(links) = links.filter(|links| suits_bands(pool, links)) {
            let mut call = Call { inputs: &mut self.take_inputs(call, last, value), pool };
            let conv = links[last].conv;
            outputs.push(self.links[last].finish(
                &mut call,
                &conv,
                |inputs, epilogue, output| {
                    let mut links = links;
                    links[last].epilogue = *epilogue;
                    convolve_in_bands(pool, &links, inputs[0].values(), output).map_err(exhausted)
                },
            )?);
            return Ok(());
        }
        for (index, link) in self.links.iter().enumerate() {
            link.run(
                &mut Call { inputs: &mut self.take_inputs(call, index, value), pool },
                outputs,
            )?;
            value = outputs.pop().expect("a convolution has an output");
        }
        outputs.push(value);
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        input % 2 == 1 && self.links.get(input / 2).is_some_and(|link| link.has_absorbed(1))
    }

    fn flops(&self, inputs: &[&[usize]], _: &[Tensor]) -> u64 {
        let Ok(mut image) = self.links[0].image(inputs[0]) else { return 0 };
        let link = |(link, weights): (&Conv, &[&[usize]])| {
            let conv = link.convolution(&image, weights[0]).ok()?;
            image = Image::output_of(&conv.window, conv.outputs);
            Some(2 * conv.window.output_pixels() as u64 * conv.filter_len() as u64)
        };
        self.links.iter().zip(inputs[1..].chunks(2)).map_while(link).sum()
    }
}
