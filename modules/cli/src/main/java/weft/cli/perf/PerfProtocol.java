package weft.cli.perf;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.tool.measure.Traffic;

/**
 * The messages between the two ends of {@code weft perf}, in a {@link Dialogue} beside the measured connections.
 *
 * <pre>
 * initiator                              responder
 * the number of tests
 * for each:  its plan
 *                                        agrees, with a port to connect to
 *                                        agrees, once it is ready
 *   for each round:  a count
 *                    (the traffic)
 *                    agrees
 *                                        agrees: messages delivered, bytes allocated, the JIT's work
 *            a count of 0
 * </pre>
 */
final class PerfProtocol {
    static final long NO_MORE_ROUNDS = 0;

    private static final int VERSION = 3;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private PerfProtocol() {}

    static Dialogue open(CommandLink link) throws IOException {
        return open(link, Traffic.PATIENCE_NANOS);
    }

    static Dialogue open(CommandLink link, long patienceNanos) throws IOException {
        return Dialogue.open(link, "weft perf", VERSION, patienceNanos);
    }

    /** Counts every thread of the process, the fabric's included. */
    static long allocatedBytes() {
        return THREADS.getTotalThreadAllocatedBytes();
    }
}
