package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.cli.peer.CommandLink;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.tool.measure.Traffic;

/**
 * Connections that share the measured ones' queue and stay silent. Each first carries a byte both ways, so that it has
 * fallen idle as a server's would, and one for messages is left with a receive posted.
 */
final class IdleConnections {
    /** The room that each needs in the queue: two receives and a send. */
    static final int OPERATIONS = 3;

    private IdleConnections() {}

    static void useOnce(TrafficResources rig, List<Endpoint> idle, CompletionQueue queue) throws IOException {
        MemorySegment scratch = rig.allocate(2).segment();
        if (rig.plan().kind() == EndpointKind.STREAM) {
            for (Endpoint endpoint : idle) {
                var link = new CommandLink(endpoint);
                link.write(scratch, 1, 1, Traffic.PATIENCE_NANOS);
                link.readFully(scratch, 1, Traffic.PATIENCE_NANOS);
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
        await(queue, 2 * idle.size());
    }

    private static void await(CompletionQueue queue, int completions) throws IOException {
        Completions one = Completions.withCapacity(1);
        for (int i = 0; i < completions; i++) {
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
