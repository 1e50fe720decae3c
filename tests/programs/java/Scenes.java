// SPDX-License-Identifier: GPL-3.0-or-later
package sample;

import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

/**
 * Plays the scenes that are named by its arguments, or else by its input, on any JDK from 8. It
 * prints its own stack traces, to compare a profile with. The tests keep methods whose names start
 * with "interpreted" from being compiled, and those that start with "apart" from being inlined.
 */
public class Scenes {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final long MILLISECOND = 1_000_000;
    static final int WARM_UP_CALLS = 20_000;
    static volatile long sink;
    static int steps;
    static int guests = Integer.getInteger("guests", 100);
    static String traced;
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static void print(String scene, StackTraceElement[] trace) {
        StringBuilder line = new StringBuilder("trace ").append(scene);
        for (StackTraceElement frame : trace) {
            line.append(' ').append(frame.getClassName()).append('.').append(frame.getMethodName());
            line.append(':').append(Math.max(frame.getLineNumber(), 0));
        }
        System.out.println(line);
    }

    static long apartSpin(long x) {
        for (int i = 0; i < steps; i++) x = x * x + i; // the spinning loop
        if (traced != null) print(traced, new Throwable().getStackTrace());
        return x;
    }

    /** Has `work` compiled, runs it for a while, and then has it print where it spins. */
    static void play(String scene, LongUnaryOperator work, int warmUpCalls) {
        long end = Long.MAX_VALUE;
        for (int call = 0; traced == null; call++) {
            steps = call < warmUpCalls ? 1 : 100_000;
            if (call == warmUpCalls) end = CLOCK.getCurrentThreadCpuTime() + 80 * MILLISECOND;
            if (call > warmUpCalls && CLOCK.getCurrentThreadCpuTime() > end) traced = scene;
            sink = work.applyAsLong(call);
        }
        traced = null;
    }

    static class Inlined implements LongUnaryOperator {
        static long inner(long x) {
            return apartSpin(x) + 1;
        }

        static long outer(long x) {
            return inner(x + 1) * 3;
        }

        public long applyAsLong(long x) {
            return outer(x) - 1;
        }
    }

    /** So many arguments that some are on the stack, which the adapters must then rearrange. */
    static class Mixed implements LongUnaryOperator {
        static long apartWide(long a, long b, long c, long d, long e, long f, long g, long h) {
            return apartSpin(a + b + c + d + e + f + g + h) + 1;
        }

        static long interpretedWide(long a, long b, long c, long d, long e, long f, long g) {
            long h = a + b;
            return apartWide(a, b, c, d, e, f, g, h) + 1;
        }

        public long applyAsLong(long x) {
            return interpretedWide(x, 2, 3, 4, 5, 6, 7) + 1;
        }
    }

    /** The JVM runs this under the native method of Class.forName(). */
    static class Initialized {
        static {
            play("native", new Inlined(), 0);
        }
    }

    static class Base {
        int value() {
            return 1;
        }
    }

    static class Derived extends Base {
        int value() {
            return 2;
        }
    }

    /** Its code assumes that Base has no subclass, and is on the stack when one is loaded. */
    static class Deoptimized {
        static boolean isDue;

        static void apartInvalidate() throws Exception {
            if (!isDue) return;
            Class.forName("sample.Scenes$Derived");
            play("deoptimized", new Inlined(), 0);
        }

        static int inner(Base base) throws Exception {
            apartInvalidate();
            return base.value();
        }

        static int apartVictim(Base base) throws Exception {
            return inner(base) + base.value();
        }

        static void interpretedRun() throws Exception {
            for (int call = 0; call <= WARM_UP_CALLS; call++) {
                isDue = call == WARM_UP_CALLS;
                sink = apartVictim(new Base());
            }
        }
    }

    /**
     * Two families of methods that never call each other. They are tiny, so that most samples fall
     * in prologues, epilogues, adapters and dispatch stubs.
     */
    static class Left implements LongUnaryOperator {
        static final LongUnaryOperator[] CALLEES = {new Left(), new Left() {}, new Left() {}};

        static long apartLeaf(long x) {
            return x + 1;
        }

        static long interpretedMiddle(long x) {
            return apartLeaf(x) + 1;
        }

        public long applyAsLong(long x) {
            return x % 16 == 0 ? interpretedMiddle(x) : apartLeaf(x);
        }

        static void apartTurn(long end) {
            long x = 0;
            while (System.nanoTime() < end) {
                for (int i = 0; i < 300; i++) x += CALLEES[i % 3].applyAsLong(i);
            }
            sink = x;
        }
    }

    static class Right implements LongUnaryOperator {
        static final LongUnaryOperator[] CALLEES = {new Right(), new Right() {}, new Right() {}};

        static long apartLeaf(long x) {
            return x + 2;
        }

        static long interpretedMiddle(long x) {
            return apartLeaf(x) + 2;
        }

        public long applyAsLong(long x) {
            return x % 16 == 0 ? interpretedMiddle(x) : apartLeaf(x);
        }

        static void apartTurn(long end) {
            long x = 0;
            while (System.nanoTime() < end) {
                for (int i = 0; i < 300; i++) x += CALLEES[i % 3].applyAsLong(i);
            }
            sink = x;
        }
    }

    static void alternate() {
        long end = CLOCK.getCurrentThreadCpuTime() + 500 * MILLISECOND;
        while (CLOCK.getCurrentThreadCpuTime() < end) {
            Left.apartTurn(System.nanoTime() + MILLISECOND / 5);
            Right.apartTurn(System.nanoTime() + MILLISECOND / 5);
        }
    }

    /** Copies of this differ only in their names, so each fits where the last one was. */
    public static class Guest000 implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 100; i++) x = x * x + i;
            return x;
        }
    }

    static byte[] readClass(String name) throws Exception {
        try (InputStream in = Scenes.class.getResourceAsStream("Scenes$" + name + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }

    static class GuestLoader extends ClassLoader {
        LongUnaryOperator create(String name) throws Exception {
            byte[] bytes = readClass("Guest000");
            String text = new String(bytes, StandardCharsets.ISO_8859_1).replace("Guest000", name);
            bytes = text.getBytes(StandardCharsets.ISO_8859_1);
            Class<?> guest = defineClass(null, bytes, 0, bytes.length);
            return (LongUnaryOperator) guest.getConstructor().newInstance();
        }
    }

    static void interpretedVisit(int milliseconds) throws Exception {
        String name = "Guest" + guests++;
        LongUnaryOperator guest = new GuestLoader().create(name);
        long began = System.nanoTime();
        long end = CLOCK.getCurrentThreadCpuTime() + milliseconds * MILLISECOND;
        while (CLOCK.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100; i++) sink = guest.applyAsLong(i);
        }
        System.out.println("guest " + name + " " + began + " " + System.nanoTime());
    }

    static void churn() throws Exception {
        for (int round = 0; round < 20; round++) {
            interpretedVisit(5);
            System.gc();
        }
    }

    /** Its methods have one size, so after a redefinition each fits where another was. */
    static class Redefined {
        static long interpretedA(long x) {
            for (int i = 0; i < 20_000; i++) x += i;
            return x;
        }

        static long interpretedB(long x) {
            for (int i = 0; i < 20_000; i++) x += i;
            return x;
        }

        static long interpretedC(long x) {
            for (int i = 0; i < 20_000; i++) x += i;
            return x;
        }
    }

    static void interpretedRedefine(int rounds, boolean redefines) throws Exception {
        ClassDefinition same = new ClassDefinition(Redefined.class, readClass("Redefined"));
        for (int round = 0; round < rounds; round++) {
            sink = Redefined.interpretedA(round); // calls A
            sink = Redefined.interpretedB(round); // calls B
            sink = Redefined.interpretedC(round); // calls C
            if (redefines && round % 4 == 0) instrumentation.redefineClasses(same);
        }
    }

    static long apartLineless(long x) {
        for (int i = 0; i < 900; i++) x = x * x + i; // the loop with no line
        return x;
    }

    static void interpretedCallLineless() {
        for (int i = 0; i < 100_000; i++) sink = apartLineless(i);
    }

    /** A child is a copy of the JVM until its exec. */
    static void spawn() throws Exception {
        for (int i = 0; i < 100; i++) new ProcessBuilder("true").start().waitFor();
    }

    static void apartWait(String how) throws Exception {
        switch (how) {
            case "sleeping":
                Thread.sleep(1_000_000);
                break;
            case "waiting":
                synchronized (how) {
                    how.wait();
                }
                break;
            default:
                LockSupport.park();
        }
    }

    /** Leaves threads that wait for ever. */
    static void startWaiters() throws Exception {
        for (String how : new String[] {"sleeping", "waiting", "parked"}) {
            Thread thread =
                    new Thread(how) {
                        public void run() {
                            try {
                                while (true) apartWait(how);
                            } catch (Exception e) {
                                throw new AssertionError(e);
                            }
                        }
                    };
            thread.setDaemon(true);
            thread.start();
            while (!thread.getState().name().endsWith("WAITING")) Thread.sleep(1);
            print(how, thread.getStackTrace());
        }
    }

    /** After it yields, only its innermost frames come back from the heap. */
    static long apartDescend(int depth) {
        if (depth > 0) return apartDescend(depth - 1) + 1;
        spinFor(100);
        Thread.yield();
        apartResumed();
        return 0;
    }

    static void apartResumed() {
        spinFor(100);
    }

    /** A virtual thread has no CPU clock. */
    static void spinFor(int milliseconds) {
        steps = 100_000;
        for (int i = 0; i < 8 * milliseconds; i++) sink = apartSpin(i);
    }

    static void runVirtualThread() throws Exception {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Runnable task = () -> apartDescend(200);
        ((Thread) start.invoke(null, task)).join();
    }

    static void perform(String scene) throws Exception {
        if (scene.equals("inlined")) play(scene, new Inlined(), WARM_UP_CALLS);
        if (scene.equals("mixed")) play(scene, new Mixed(), WARM_UP_CALLS);
        if (scene.equals("lambda")) play(scene, x -> apartSpin(x) + 1, WARM_UP_CALLS);
        if (scene.equals("native")) Class.forName("sample.Scenes$Initialized");
        if (scene.equals("deoptimized")) Deoptimized.interpretedRun();
        if (scene.equals("alternate")) alternate();
        if (scene.equals("churn")) churn();
        if (scene.equals("guest")) interpretedVisit(100);
        if (scene.equals("redefine")) interpretedRedefine(100, true);
        if (scene.equals("redefined")) interpretedRedefine(150, false);
        if (scene.equals("lineless")) interpretedCallLineless();
        if (scene.equals("spawn")) spawn();
        if (scene.equals("linger")) Thread.sleep(500);
        if (scene.equals("waiters")) startWaiters();
        if (scene.equals("virtual")) runVirtualThread();
        System.out.println("done " + scene);
    }

    public static void main(String[] scenes) throws Exception {
        for (String scene : scenes) perform(scene);
        for (Scanner in = new Scanner(System.in); in.hasNext(); ) perform(in.next());
    }
}
