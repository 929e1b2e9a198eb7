//! Calls into Python: its functions, and the datasets that it runs.

use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "PyFunc(input: Tin) -> output: Tout; token: string; Tin: list(type); Tout: list(type)",
        shapes::unknown,
        call_function,
    )
    .calls_host(),
    Op::new(
        "PyFuncStateless(input: Tin) -> output: Tout; token: string; Tin: list(type);
         Tout: list(type)",
        shapes::unknown,
        call_function,
    )
    .calls_host(),
    Op::new(
        "IteratorFromStringHandleV2(string_handle: string) -> resource_handle: resource;
         output_types: list(type) = []; output_shapes: list(shape) = []",
        shapes::scalar,
        |_| {
            kernel(|call| {
                Ok(Tensor::resource(std::sync::Arc::new(Iterator(call.inputs[0].item()?))))
            })
        },
    )
    .stateful(),
    Op::new(
        "IteratorGetNext(iterator: resource) -> components: output_types;
         output_types: list(type); output_shapes: list(shape)",
        |infer| infer.outputs(infer.attrs.shapes("output_shapes")?.into_iter().cloned()),
        next_element,
    )
    .calls_host(),
];

/// The name under which the host keeps an iterator's position.
struct Iterator(ByteString);

/// A function that calls the host's function `token`, and checks the dtypes of its results.
fn caller(setup: &Setup, token: &str) -> Result<impl Fn(&[Tensor]) -> Result<Vec<Tensor>> + use<>> {
    let host = setup.environment.host.clone().ok_or_else(|| {
        status!(PermissionDenied, "this model calls Python, which needs allow=['python']")
    })?;
    let token = token.to_owned();
    let dtypes: Vec<_> = setup.outputs.iter().map(|output| output.dtype).collect();
    Ok(move |inputs: &[Tensor]| {
        let results = host.call(&token, inputs, &dtypes)?;
        let returned: Vec<_> = results.iter().map(|result| result.dtype().name()).collect();
        let declared: Vec<_> = dtypes.iter().map(|dtype| dtype.name()).collect();
        ensure!(returned == declared, "the function returned {returned:?}, not {declared:?}");
        Ok(results)
    })
}

fn call_function(setup: &Setup) -> KernelResult {
    let function = caller(setup, setup.attrs.text("token")?)?;
    kernel(move |call| function(call.inputs))
}

fn next_element(setup: &Setup) -> KernelResult {
    let advance = caller(setup, "IteratorGetNext")?;
    let shapes: Vec<_> = setup.outputs.iter().map(|output| output.shape.clone()).collect();
    kernel(move |call| {
        let Iterator(name) = call.inputs[0].object()?;
        let element = advance(&[Tensor::scalar(name.clone())])?;
        // The plan relies on these shapes.
        for (declared, shape) in shapes.iter().zip(element.iter().map(Tensor::shape)) {
            ensure!(declared.admits(shape), "the dataset gave shape {shape:?}, not {declared}");
        }
        Ok(element)
    })
}
