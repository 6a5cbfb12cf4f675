package weft.conformance.seeds;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.Bytes;
import weft.device.sim.Hazard;
import weft.device.sim.Simulation;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Listener;

/** An actor with one endpoint: it connects, accepts or rejects, and at last closes. */
abstract class ConnectedActor extends Actor {
    /** Long enough for a few slow round trips and a pause, but shorter than any protocol's time-out. */
    private static final long PROMPT_NANOS = 60_000_000;

    /** Whether the actor has closed, aborted or rejected. */
    boolean left;

    /** Whether the actor left in a way that the peer may see as a failure. */
    boolean leftRudely;

    private final Meeting meeting;
    private @Nullable Endpoint endpoint;
    private long lastStageAt;
    private MemorySegment unusedMemory;

    /** Where and how two actors connect. */
    record Meeting(Listener listener, EndpointOptions options, List<ConnectedActor> ends) {
        static Meeting arrange(WorkloadRun run, EndpointKind kind) throws FabricException {
            EndpointOptions options = EndpointOptions.of(kind);
            Listener listener = run.server.fabric.connections().listen(run.server.anyPort(), options);
            listener.onRequest(run.server::poke);
            return new Meeting(listener, options, new ArrayList<>());
        }
    }

    ConnectedActor(Job job, Program program, Meeting meeting) throws FabricException {
        super(job, program);
        this.meeting = meeting;
        unusedMemory =
                dice.oneIn(2) ? program.fabric.allocate(dice.size(1 << 17)).segment() : Bytes.zeros(0);
        meeting.ends().add(this);
    }

    /** As {@link #act}, while the endpoint is open. */
    abstract boolean converse() throws IOException;

    /** The endpoint has reached its last state. */
    void onClosed() {}

    final ConnectedActor other() {
        return meeting.ends().get(meeting.ends().getFirst().equals(this) ? 1 : 0);
    }

    final Endpoint endpoint() {
        return Objects.requireNonNull(endpoint);
    }

    final @Nullable EndpointState state() {
        return endpoint == null ? null : endpoint.state();
    }

    @Override
    final boolean act() throws IOException {
        if (endpoint == null) {
            return program.equals(job.run.client) ? connect() : answer();
        }
        if (!left) {
            return job.abandoned() ? close() : converse();
        }
        FabricException failure = endpoint.failure();
        closed = failure != null || endpoint.state() == EndpointState.CLOSED;
        if (failure != null) {
            excuse(failure);
            try {
                endpoint.closeAndWait(); // Fabric.close throws for a failed close that this call has not reported.
            } catch (FabricException reported) {
                excuse(reported);
            }
        }
        if (closed) {
            note(() -> "is " + state());
            checkPrompt();
            onClosed();
            other().program.poke();
        }
        return closed;
    }

    /** Once this end has closed and the other has finished in order, there is nothing to wait for. */
    private void checkPrompt() {
        Simulation simulation = job.run.simulation;
        long waited = simulation.nanoTime() - Math.max(lastStageAt, other().lastStageAt);
        if (waited > PROMPT_NANOS
                && other().closed
                && !other().leftRudely
                && !job.run.faults.harmful()
                && !simulation.hazards().contains(Hazard.STALLED_SOCKETS)) {
            check(false, "closing went on for " + waited / 1_000_000 + " ms after the peer had finished");
        }
        lastStageAt = simulation.nanoTime();
    }

    private boolean connect() throws FabricException {
        note(() -> "connects for " + meeting.options().kind());
        endpoint = program.fabric.connections().connect(meeting.listener().address(), program.queue, meeting.options());
        return true;
    }

    private boolean answer() {
        ConnectionRequest request = meeting.listener().poll();
        if (request == null && !other().finished() && !job.abandoned()) {
            return false;
        }
        if (request != null && !dice.oneIn(40)) {
            note(() -> "accepts");
            endpoint = request.accept(program.queue);
        } else {
            note(() -> request == null ? "stops listening" : "rejects");
            left = leftRudely = closed = true;
            lastStageAt = job.run.simulation.nanoTime();
            if (request != null) {
                request.reject(new byte[0]);
            }
        }
        if (closed || dice.oneIn(2)) {
            meeting.listener().close();
        }
        return true;
    }

    final boolean close() {
        note(() -> "closes");
        left = true;
        leftRudely =
                endpoint().state() == EndpointState.CONNECTING && program.equals(job.run.client) && sends.isEmpty();
        lastStageAt = job.run.simulation.nanoTime();
        endpoint().close();
        program.poke();
        return true;
    }

    final boolean abort() {
        note(() -> "aborts");
        left = leftRudely = true;
        lastStageAt = job.run.simulation.nanoTime();
        endpoint().abort();
        program.poke();
        return true;
    }

    final void excuse(FabricException failure) {
        boolean explained = switch (failure.reason()) {
            case CLOSED -> left;
            case PEER_CLOSED -> other().left;
            default -> other().leftRudely;
        };
        excuse(failure, explained);
    }

    /** Hands out buffers from a region until that is used up, and then from the heap. */
    final MemorySegment buffer(int length) {
        if (length > unusedMemory.byteSize()) {
            return Bytes.zeros(length);
        }
        MemorySegment taken = unusedMemory.asSlice(0, length);
        unusedMemory = unusedMemory.asSlice(length);
        return taken;
    }
}
