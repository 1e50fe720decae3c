// SPDX-License-Identifier: GPL-3.0-or-later
//! Burns on the main thread and then on another.

#[inline(never)]
fn leaf() -> u64 {
    let mut sum = 0u64;
    for i in 0..200_000u64 {
        sum ^= unsafe { std::ptr::read_volatile(&i) };
    }
    sum
}

#[inline(never)]
fn mid() -> u64 {
    (0..500).fold(0, |sum, _| sum ^ leaf())
}

#[inline(never)]
fn worker() {
    assert_eq!(mid(), 0);
}

fn main() {
    assert_eq!(mid(), 0);
    std::thread::spawn(worker).join().unwrap();
}
