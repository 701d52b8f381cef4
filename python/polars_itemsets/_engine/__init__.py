"""Options, requests, and the calls into Rust."""
