package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import weft.cli.peer.CommandLink;
import weft.cli.peer.Dialogue;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionRequest;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.fabric.Region;
import weft.tool.measure.Traffic;

/** One process's queues, memory and connections for one test, on the device that carries the dialogue. */
public final class TrafficResources implements AutoCloseable {
    static final Duration SET_UP = Duration.ofSeconds(60);

    private static final Duration CHECK_ON_PEER = Duration.ofMillis(100);
    private static final int LEAST_BACKLOG = 1024;
    private static final int OPERATIONS_PER_IDLE_CONNECTION = 3; // Two receives and a send.

    final Dialogue dialogue;
    final PerfPlan plan;
    final boolean initiates;

    private final Fabric fabric;
    private final Address local;
    private final EndpointOptions options;
    private final Deque<Runnable> cleanUp = new ArrayDeque<>();

    public TrafficResources(Fabric fabric, Dialogue dialogue, PerfPlan plan, boolean initiates) {
        this.fabric = fabric;
        this.dialogue = dialogue;
        this.plan = plan;
        this.initiates = initiates;
        this.local = dialogue.link().local().withPort(0);
        EndpointOptions plain = EndpointOptions.of(plan.kind()).withTimeout(SET_UP);
        this.options = plan.isInPlace() ? plain.withInPlaceReceives(plan.size()) : plain;
    }

    /** Sets up the plan's traffic, in step with the peer. */
    public Traffic openTraffic() throws IOException {
        plan.checkAgainst(fabric.provider(), fabric.capabilities(), fabric.limits());
        if (dialogue.link().isEncrypted()) {
            plan.checkEncryptable();
        }
        if (plan.test() == PerfPlan.Test.CALL) {
            return new CallTraffic(this);
        }
        if (plan.test() == PerfPlan.Test.CONNECT) {
            return plan.kind() == EndpointKind.DATAGRAM
                    ? ConnectTraffic.resolving(this)
                    : ConnectTraffic.connecting(this);
        }
        return switch (plan.kind()) {
            case STREAM -> new StreamTraffic(this);
            case DATAGRAM -> new DatagramTraffic(this);
            case MESSAGE ->
                switch (plan.op()) {
                    case SEND -> plan.isInPlace() ? new InPlaceTraffic(this) : new MessageTraffic(this);
                    case WRITE -> new WriteTraffic(this);
                    case READ -> new ReadTraffic(this);
                };
        };
    }

    Region allocate(long size, Access... remote) throws IOException {
        Region region = fabric.allocate(size, remote);
        cleanUp.addLast(region::close);
        return region;
    }

    Address local() {
        return local;
    }

    void onClose(Runnable action) {
        cleanUp.addFirst(action);
    }

    PerfPayload payload() throws IOException {
        return new PerfPayload(plan, allocate(PerfPayload.roomFor(plan)).segment());
    }

    CompletionQueue createQueue(int capacity) throws IOException {
        CompletionQueue queue = fabric.createQueue(capacity + plan.idle() * OPERATIONS_PER_IDLE_CONNECTION);
        cleanUp.addFirst(queue::close);
        return queue;
    }

    DatagramEndpoint bind(CompletionQueue queue) throws IOException {
        return fabric.connections().bind(local, queue, options);
    }

    /** Makes the plan's connections one at a time, so that both sides list them in one order. Returns the busy ones. */
    List<Endpoint> connectLanes(CompletionQueue queue) throws IOException {
        Opener opener = opener(queue);
        var lanes = new ArrayList<Endpoint>();
        while (lanes.size() < plan.idle() + plan.connections()) {
            Endpoint lane = opener.open();
            lane.awaitConnected();
            lanes.add(lane);
        }
        if (plan.idle() > 0) {
            useOnce(lanes.subList(0, plan.idle()), queue);
        }
        return lanes.subList(plan.idle(), lanes.size());
    }

    /** Starts one more connection. */
    interface Opener {
        Endpoint open() throws IOException;
    }

    /** Agrees on a port with the peer. The initiator's opener then connects to it, and the responder's accepts. */
    Opener opener(CompletionQueue queue) throws IOException {
        if (initiates) {
            Address remote = receiveAddress();
            return () -> fabric.connections().connect(remote, queue, options);
        }

        String backlog = Integer.toString(Math.max(plan.connections(), LEAST_BACKLOG));
        Listener listener = fabric.connections().listen(local, options.withSetting("backlog", backlog));
        cleanUp.addFirst(listener::close);
        announce(listener.address());
        return () -> accept(listener, queue);
    }

    private Endpoint accept(Listener listener, CompletionQueue queue) throws IOException {
        for (long waits = SET_UP.dividedBy(CHECK_ON_PEER); waits > 0; waits--) {
            ConnectionRequest request = listener.await(CHECK_ON_PEER);
            if (request != null) {
                return request.accept(queue);
            }
            if (dialogue.link().isReadable()) {
                break;
            }
        }
        throw new IOException(
                "the peer at " + dialogue.link().peer() + " stopped before all its connections were made");
    }

    void announce(Address address) throws IOException {
        dialogue.agree();
        dialogue.send(address.port());
    }

    Address receiveAddress() throws IOException {
        dialogue.expectAgreement();
        return dialogue.link().peer().withPort((int) dialogue.receive("a port", 1, 65535));
    }

    @Override
    public void close() {
        cleanUp.forEach(Runnable::run);
    }

    /**
     * Sends a byte each way on each idle connection, so that it falls idle as a server's would. A message endpoint is
     * left with a receive posted.
     */
    private void useOnce(List<Endpoint> idle, CompletionQueue queue) throws IOException {
        MemorySegment scratch = allocate(2).segment();
        if (plan.kind() == EndpointKind.STREAM) {
            for (Endpoint endpoint : idle) {
                CommandLink link = dialogue.link().another(endpoint);
                link.write(scratch, 1, 1, Traffic.PATIENCE_NANOS);
                link.readFully(scratch, 1, Traffic.PATIENCE_NANOS);
            }
            return;
        }
        if (plan.isInPlace()) {
            for (Endpoint endpoint : idle) {
                if (!endpoint.trySend(scratch, 1, 1)
                        || queue.await((_, _, _, _) -> {}, 1, Traffic.PATIENCE_NANOS) == 0) {
                    throw new IOException("the peer has not answered on every idle connection");
                }
            }
            return;
        }
        for (Endpoint endpoint : idle) {
            if (!endpoint.receive(scratch, 0, 1, 0)
                    || !endpoint.receive(scratch, 0, 1, 1)
                    || !endpoint.send(scratch, 1, 1, 0)) {
                throw new IOException("a new connection has no room for two receives and a send; leave out --idle");
            }
        }

        Completions one = Completions.withCapacity(1);
        for (int i = 0; i < 2 * idle.size(); i++) {
            if (queue.await(one, Traffic.PATIENCE_NANOS) == 0) {
                throw new IOException("the peer has not answered on every idle connection");
            }
            switch (one.kind(0)) {
                case FAILED -> throw one.failure(0);
                case END -> throw new IOException("the peer closed an idle connection");
                default -> {}
            }
        }
    }
}
