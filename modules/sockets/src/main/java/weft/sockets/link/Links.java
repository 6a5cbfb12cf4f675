package weft.sockets.link;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/** A process's links, and what becomes of them when it exits. Thread-safe. */
public final class Links {
    private static final Path MAPPING_LIMIT = Path.of("/proc/sys/vm/max_map_count");
    private static final int DEFAULT_MAPPING_LIMIT = 65530;

    /** A link takes three, and the fourth is left to the program. */
    private static final int MAPPINGS_EACH = 4;

    private final int most = mostLinks();
    private final Map<Integer, Link> open = new ConcurrentHashMap<>();
    private final AtomicInteger lastToken =
            new AtomicInteger(ThreadLocalRandom.current().nextInt());
    private final ScheduledExecutorService worker;
    private final Journal journal;
    private final long spinNanos;
    private final CallerPorts callerPorts = new CallerPorts();
    private volatile @Nullable Handover handover;
    private volatile boolean exiting;

    /** Starts no thread until there is work. */
    public Links(Journal journal, long spinNanos) {
        this.spinNanos = spinNanos;
        this.journal = journal;
        this.worker = new ScheduledThreadPoolExecutor(
                1,
                Thread.ofPlatform()
                        .name("weft-sockets")
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .factory());
    }

    /** The thread for what must happen while the program makes no call. Its tasks never block. */
    public ScheduledExecutorService worker() {
        return worker;
    }

    /** Gives and takes the last bytes of exiting processes on this fabric, which is on shared memory. */
    public void handOverOn(Fabric fabric) throws FabricException {
        handover = new Handover(fabric, this);
    }

    /** Whether another link could leave the JVM itself without the memory mappings that it needs. */
    public boolean isFull() {
        return open.size() >= most;
    }

    private static int mostLinks() {
        try {
            return Integer.parseInt(Files.readAllLines(MAPPING_LIMIT).getFirst().strip()) / MAPPINGS_EACH;
        } catch (IOException | RuntimeException unknown) {
            return DEFAULT_MAPPING_LIMIT / MAPPINGS_EACH;
        }
    }

    /** This side's greeting for a new connection on a device. */
    public Greeting greet(String device, int port, int receiveBuffer) {
        Handover taker = handover;
        int handoverPort = taker != null && device.equals("shm") ? taker.port() : 0;
        return new Greeting(port, receiveBuffer, handoverPort, lastToken.incrementAndGet());
    }

    /** Takes a port to give to a caller, until the link that has it in its greeting closes. Returns 0 if none is free. */
    public int takeCallerPort() {
        return callerPorts.take();
    }

    /** Takes over an endpoint and its queue. */
    public Link open(Endpoint endpoint, CompletionQueue queue, Route route, Greeting mine, Greeting peer) {
        Link link = new Link(this, endpoint, queue, route, mine, peer);
        open.put(mine.token(), link);
        journal.opened(route);
        return link;
    }

    long spinNanos() {
        return spinNanos;
    }

    @Nullable
    Link find(int token) {
        return open.get(token);
    }

    void forget(Link link) {
        journal.closed(link.route());
        open.remove(link.mine().token());
        if (!link.route().isOutgoing()) {
            callerPorts.release(link.mine().port());
        }
    }

    /**
     * Delivers what has been written, before the process exits.
     *
     * @param last whether the program's shutdown hooks have finished, so that its open sockets may be closed
     * @param patienceNanos how long to wait for a peer that takes nothing
     */
    public void depart(boolean last, long patienceNanos) {
        exiting = last;
        List<Link> links = List.copyOf(open.values());
        if (last) {
            links.forEach(link -> link.close(-1));
        }
        Deadline deadline = Deadline.after(patienceNanos);
        Handover giver = handover;
        for (Link link : links) {
            if (giver != null && link.isClosed() && link.peer().handoverPort() != 0 && !deadline.hasPassed()) {
                link.outbox().divert(rest -> giver.give(link.peer(), rest));
            }
        }
        long left = waiting(links);
        long before = Long.MAX_VALUE;
        for (; left > 0 && left < before; left = waiting(links)) {
            before = left;
            Deadline round = Deadline.after(patienceNanos);
            links.forEach(link -> link.awaitSent(round.remaining()));
        }
        links.forEach(this::giveUp);
    }

    private static long waiting(List<Link> links) {
        return links.stream().mapToLong(link -> link.outbox().waiting()).sum();
    }

    private void giveUp(Link link) {
        int lost = link.outbox().waiting();
        if (lost > 0) {
            journal.warn(link.route() + " is reset at exit, since the peer has not taken its last " + lost
                    + " bytes; to wait longer, raise weft.sockets.exit_timeout");
            link.abort();
        }
    }

    /** Keeps daemon threads from seeing, and reporting, the closing of their sockets just before the JVM halts. */
    void holdIfExiting() {
        while (exiting) {
            Thread.interrupted();
            LockSupport.park(this);
        }
    }
}
