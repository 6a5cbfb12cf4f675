package weft.cli.perf.traffic;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import weft.fabric.Address;
import weft.fabric.DatagramEndpoint;
import weft.tool.measure.Traffic;

/** Traffic of connection requests. A flood starts them all before waiting for any, and the connections stay open. */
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

    static ConnectTraffic connecting(TrafficResources resources) throws IOException {
        TrafficResources.Opener opener = resources.opener(resources.createQueue(1));
        return new ConnectTraffic(() -> opener.open()::awaitConnected);
    }

    /** Resolves one datagram endpoint repeatedly. The program that owns the endpoint takes no part. */
    static ConnectTraffic resolving(TrafficResources resources) throws IOException {
        DatagramEndpoint endpoint = resources.bind(resources.createQueue(1));
        if (resources.initiates) {
            Address remote = resources.receiveAddress();
            return new ConnectTraffic(() -> endpoint.resolve(remote, TrafficResources.SET_UP)::awaitResolved);
        }
        resources.announce(endpoint.localAddress());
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
