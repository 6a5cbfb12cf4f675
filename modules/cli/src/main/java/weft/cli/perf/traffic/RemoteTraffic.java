package weft.cli.perf.traffic;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import weft.cli.peer.Dialogue;
import weft.device.Access;
import weft.fabric.Endpoint;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;

/** Traffic to the peer's memory. Each side exposes one region on each connection. */
abstract class RemoteTraffic extends PostedTraffic {
    private static final int WINDOW = 128;
    private static final int DEPTH = 2;

    final boolean verify;
    final Endpoint[] lanes;
    final RemoteAccess[] remote;
    final MemorySegment[] ours;
    final RemoteRegion[] theirs;
    int lane;

    private final MemorySegment signal;

    RemoteTraffic(TrafficResources resources, Access access) throws IOException {
        PerfPlan plan = resources.plan;
        // One buffer cannot be verified while the next operation fills it.
        super(resources, plan.verify() ? 1 : WINDOW, DEPTH * plan.connections());
        verify = plan.verify();
        signal = resources.allocate(1).segment();
        List<Endpoint> endpoints = resources.connectLanes(queue);
        lanes = endpoints.toArray(Endpoint[]::new);
        remote = endpoints.stream().map(Endpoint::remote).toArray(RemoteAccess[]::new);
        ours = new MemorySegment[lanes.length];
        theirs = new RemoteRegion[lanes.length];
        for (int i = 0; i < lanes.length; i++) {
            Region region = resources.allocate(PerfPayload.roomFor(plan), access);
            ours[i] = access == Access.REMOTE_READ ? region.segment().copyFrom(payload.bytes()) : region.segment();
            for (int receive = 0; receive < DEPTH; receive++) {
                postReceive(i);
            }
            theirs[i] = exchange(resources.dialogue, remote[i].expose(region));
        }
    }

    @Override
    final boolean postReceive(int slot) {
        return lanes[slot].receive(signal, 0, 1, slot);
    }

    private static RemoteRegion exchange(Dialogue dialogue, RemoteRegion ours) throws IOException {
        dialogue.agree();
        dialogue.send(ours.address(), ours.key());
        dialogue.expectAgreement();
        long address = dialogue.receive("an address", Long.MIN_VALUE, Long.MAX_VALUE);
        int key = (int) dialogue.receive("a key", Integer.MIN_VALUE, Integer.MAX_VALUE);
        return new RemoteRegion(address, ours.length(), key);
    }
}
