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
import org.jspecify.annotations.Nullable;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/** A process's links. Thread-safe. */
public final class SocketLinks {
    private static final Path MAPPING_LIMIT = Path.of("/proc/sys/vm/max_map_count");
    private static final int DEFAULT_MAPPING_LIMIT = 65530;

    /** A link takes three, and the fourth is left to the program. */
    private static final int MAPPINGS_EACH = 4;

    private final int most = mostLinks();
    private final Map<Integer, SocketLink> open = new ConcurrentHashMap<>();
    private final AtomicInteger lastToken =
            new AtomicInteger(ThreadLocalRandom.current().nextInt());
    private final ScheduledExecutorService worker;
    private final StreamPool lines;
    private final Departure departure;
    private final Journal journal;
    private final long spinNanos;
    private final CallerPorts callerPorts = new CallerPorts();
    private volatile @Nullable Handover handover;

    /** Starts no thread until there is work. */
    public SocketLinks(Journal journal, long spinNanos, long reuseNanos, long exitNanos) {
        this.spinNanos = spinNanos;
        this.journal = journal;
        this.worker = new ScheduledThreadPoolExecutor(
                1,
                Thread.ofPlatform()
                        .name("weft-sockets")
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .factory());
        this.lines = new StreamPool(worker, reuseNanos);
        this.departure = new Departure(this, journal, exitNanos);
    }

    /** What becomes of them when the process exits. */
    public Departure departure() {
        return departure;
    }

    /** The streams that carry one socket after another. */
    public StreamPool lines() {
        return lines;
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
    public SocketGreeting greet(String device, int port, int receiveBuffer, boolean wantsLine) {
        Handover taker = handover;
        int handoverPort = taker != null && device.equals("shm") ? taker.port() : 0;
        return new SocketGreeting(port, receiveBuffer, handoverPort, lastToken.incrementAndGet(), wantsLine);
    }

    /** Takes a port to give to a caller, until the link that has it in its greeting closes. Returns 0 if none is free. */
    public int takeCallerPort() {
        return callerPorts.take();
    }

    /** Gives back a port that no link has come to have. */
    public void releaseCallerPort(int port) {
        callerPorts.release(port);
    }

    /** Takes over a wire. */
    public SocketLink open(FabricStream wire, Route route, SocketGreeting mine, SocketGreeting peer) {
        SocketLink link = new SocketLink(this, wire, route, mine, peer);
        open.put(mine.token(), link);
        journal.opened(route);
        departure.onOpened(link);
        return link;
    }

    long spinNanos() {
        return spinNanos;
    }

    @Nullable
    SocketLink find(int token) {
        return open.get(token);
    }

    void forget(SocketLink link) {
        journal.closed(link.route());
        open.remove(link.mine().token());
        if (link.route().isOutgoing()) {
            lines.onLeft(link.route().remote());
        } else {
            callerPorts.release(link.mine().port());
        }
    }

    List<SocketLink> snapshot() {
        return List.copyOf(open.values());
    }

    /** Offers a closed link's unsent bytes to its peer's process. */
    SocketSendBuffer.Diversion handoverOf(SocketLink link) {
        Handover giver = handover;
        return (position, rest) ->
                giver != null && link.peer().handoverPort() != 0 && giver.give(link.peer(), position, rest);
    }
}
