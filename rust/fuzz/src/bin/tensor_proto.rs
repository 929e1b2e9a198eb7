#![no_main]

tinytf_fuzz::libfuzzer_main!(TENSOR_PROTO);
