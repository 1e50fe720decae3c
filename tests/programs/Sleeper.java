// SPDX-License-Identifier: GPL-3.0-or-later
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.util.concurrent.locks.LockSupport;

/** Waits for that many milliseconds, in a thread for each way of waiting. */
public class Sleeper {
    interface Wait {
        void run() throws Exception;
    }

    static void start(String name, Wait wait) {
        Thread thread = new Thread(() -> {
            try {
                wait.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] arguments) throws Exception {
        Pipe pipe = Pipe.open();
        start("parks", () -> LockSupport.park());
        start("selects", () -> Selector.open().select());
        start("reads", () -> pipe.source().read(ByteBuffer.allocate(1)));
        Thread.sleep(Long.parseLong(arguments[0]));
    }
}
