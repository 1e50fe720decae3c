// SPDX-License-Identifier: GPL-3.0-or-later
package sample;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.Scanner;
import java.util.function.LongUnaryOperator;

/** Does the jobs named by its arguments, or else by its input, and prints each when it is done. */
public class Work {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final int STEPS = 20_000;
    static volatile long sink;

    static long alpha(long x) {
        for (int i = 0; i < STEPS; i++) x = x * x + i;
        return x;
    }

    static long beta(long x) {
        for (int i = 0; i < STEPS; i++) x = x * x - i;
        return x;
    }

    static long gamma(long x) {
        for (int i = 0; i < STEPS; i++) x = x * x ^ i;
        return x;
    }

    static long inner(long x) {
        for (int i = 0; i < 500; i++) x = x * x + i; // the inlined loop
        return x;
    }

    static long outer(long x) {
        return inner(x) + 1; // the inlined call
    }

    static long \u00e9\ud835\udc65(int[][] a, Map.Entry<?, ?> b, String[] c, boolean d, long e) {
        return e + 1;
    }

    public static class Guest implements LongUnaryOperator {
        public long applyAsLong(long x) {
            return x * x + 1;
        }
    }

    static void burn(LongUnaryOperator work, int milliseconds) {
        long end = CLOCK.getCurrentThreadCpuTime() + milliseconds * 1_000_000L;
        while (CLOCK.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100; i++) sink = work.applyAsLong(sink);
        }
    }

    /** Has code compiled for classes that are then unloaded. */
    static void churn() throws Exception {
        URL[] path = {Work.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int round = 0; round < 8; round++) {
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                Object guest = loader.loadClass("sample.Work$Guest").getConstructor().newInstance();
                burn((LongUnaryOperator) guest, 10);
            }
            System.gc();
        }
    }

    static void perform(String job) throws Exception {
        switch (job) {
            case "alpha" -> burn(Work::alpha, 500);
            case "beta" -> burn(Work::beta, 500);
            case "gamma" -> burn(Work::gamma, 500);
            case "outer" -> burn(Work::outer, 600);
            case "names" -> burn(x -> \u00e9\ud835\udc65(null, null, null, true, x), 50);
            case "churn" -> churn();
            case "exit" -> System.exit(3);
            default -> {}
        }
        System.out.println(job);
    }

    public static void main(String[] jobs) throws Exception {
        for (String job : jobs) perform(job);
        if (jobs.length == 0) {
            for (Scanner in = new Scanner(System.in); in.hasNext(); ) perform(in.next());
        }
    }
}
