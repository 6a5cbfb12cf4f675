package weft.sockets.link;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The ports that this process gives its Weft callers. Servers tell clients apart by address and port, so no two have
 * the same one, and none has a port that the kernel might give to a TCP client. Thread-safe.
 */
final class CallerPorts {
    private static final int FIRST = 1024;
    private static final int END = 65536;
    private static final int FEWEST = 16384;
    private static final Path KERNEL_RANGE = Path.of("/proc/sys/net/ipv4/ip_local_port_range");

    private final BitSet taken = new BitSet(END);
    private int next;

    CallerPorts() {
        taken.set(0, FIRST);
        try {
            String[] range = Files.readAllLines(KERNEL_RANGE).getFirst().strip().split("\\s+", 2);
            taken.set(Integer.parseInt(range[0]), Integer.parseInt(range[1]) + 1);
        } catch (IOException | RuntimeException unknown) {
            taken.set(32768, END);
        }
        if (END - taken.cardinality() < FEWEST) {
            taken.clear(FIRST, END);
        }
        do {
            next = ThreadLocalRandom.current().nextInt(END);
        } while (taken.get(next));
    }

    /** Returns 0 if none is free. */
    synchronized int take() {
        int port = taken.nextClearBit(next);
        if (port >= END) {
            port = taken.nextClearBit(0);
        }
        if (port >= END) {
            return 0;
        }
        taken.set(port);
        next = port + 1;
        return port;
    }

    synchronized void release(int port) {
        if (port != 0) {
            taken.clear(port);
        }
    }
}
