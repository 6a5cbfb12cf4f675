package weft.cli.perf.traffic;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Listener;
import weft.tool.measure.Traffic;

/** Connection requests in place of messages: a flood asks for them all, and only then waits. They stay open. */
final class ConnectTraffic extends Traffic {
    private interface Attempt {
        void await() throws IOException;
    }

    private interface Step {
        Attempt begin() throws IOException;
    }

    private final Step step;
    private final List<Attempt> attempts = new ArrayList<>();

    private ConnectTraffic(Step step) {
        this.step = step;
    }

    static ConnectTraffic connecting(TrafficResources rig) throws IOException {
        CompletionQueue queue = rig.createQueue(1);
        if (rig.initiates()) {
            Address remote = rig.receiveAddress();
            return new ConnectTraffic(() -> rig.connect(remote, queue)::awaitConnected);
        }
        Listener listener = rig.listen();
        return new ConnectTraffic(() -> rig.accept(listener, queue)::awaitConnected);
    }

    /** Resolves one datagram endpoint many times over, in which its program takes no part. */
    static ConnectTraffic resolving(TrafficResources rig) throws IOException {
        DatagramEndpoint endpoint = rig.bind(rig.createQueue(1));
        if (rig.initiates()) {
            Address remote = rig.receiveAddress();
            return new ConnectTraffic(() -> endpoint.resolve(remote, TrafficResources.SET_UP)::awaitResolved);
        }
        rig.announce(endpoint.localAddress());
        return new ConnectTraffic(() -> () -> {});
    }

    @Override
    public void send() throws IOException {
        attempts.add(step.begin());
    }

    @Override
    public boolean receive() throws IOException {
        return attempts.add(step.begin());
    }

    @Override
    public void settle() throws IOException {
        for (Attempt attempt : attempts) {
            attempt.await();
        }
        attempts.clear();
    }
}
