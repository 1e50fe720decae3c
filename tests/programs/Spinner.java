// SPDX-License-Identifier: GPL-3.0-or-later
/** Says "ready", and spins for that many milliseconds. */
public class Spinner {
    static volatile long sink;

    static long spin(long value) {
        for (int i = 0; i < 100000; i++)
            value = value * 31 + (value >> 7) + i;
        return value;
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1000000;
        System.out.println("ready");
        while (System.nanoTime() < end)
            sink = spin(sink);
    }
}
