// SPDX-License-Identifier: GPL-3.0-or-later
//! One thread sleeps, and the other waits for its message.
use std::{sync::mpsc, thread, time::Duration};

#[inline(never)]
fn doze() {
    thread::sleep(Duration::from_millis(1000));
    std::hint::black_box(0);
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        doze();
        sender.send(()).unwrap();
    });
    receiver.recv().unwrap();
}
