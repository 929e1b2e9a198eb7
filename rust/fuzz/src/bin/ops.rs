#![no_main]

tinytf_fuzz::libfuzzer_main!(OPS);
