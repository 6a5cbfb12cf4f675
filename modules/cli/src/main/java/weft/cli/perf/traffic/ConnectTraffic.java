package weft.cli.perf.traffic;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import weft.cli.peer.CommandLink;
import weft.fabric.Address;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Endpoint;
import weft.tool.measure.Traffic;
import weft.tool.text.Text;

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
        CommandLink link = resources.dialogue.link();
        return new ConnectTraffic(
                link.isEncrypted() ? () -> shakeHands(link, opener.open()) : () -> opener.open()::awaitConnected);
    }

    /** Each TLS handshake has a thread, because the two sides may see the connections in different orders. */
    private static Attempt shakeHands(CommandLink link, Endpoint endpoint) {
        var handshake = new FutureTask<>(() -> link.another(endpoint));
        Thread.ofVirtual().start(handshake);
        return () -> {
            try {
                handshake.get();
            } catch (ExecutionException | InterruptedException e) {
                throw new IOException(Text.reason(Objects.requireNonNullElse(e.getCause(), e)), e);
            }
        };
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
