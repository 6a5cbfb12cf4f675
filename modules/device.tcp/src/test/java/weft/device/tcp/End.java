package weft.device.tcp;

import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;

/** One end of a connection, which records what happens to it as lines of text. */
final class End implements WorkHandler, ConnectionHandler {
    final Node node;
    final BlockingQueue<String> sends = new LinkedBlockingQueue<>();
    final BlockingQueue<String> receives = new LinkedBlockingQueue<>();
    final BlockingQueue<String> breaks = new LinkedBlockingQueue<>();
    final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    volatile ReliablePair pair;

    record Both(End near, End far) {}

    interface Poster {
        boolean post(ReliablePair pair);
    }

    End(Node node) {
        this.node = node;
    }

    static Both connect(Node client, Node server) throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        End near = new End(client).request(server.listen(accepted));
        return new Both(near.established(), Node.take(accepted).established());
    }

    End request(InetSocketAddress remote) throws Exception {
        ConnectionId id = node.own(node.device.resolve(remote, this));
        expectEvent("resolved");
        node.run(() -> {
            pair = node.own(id.createPair(node.domain, config()));
            id.connect(new byte[] {1, 2, 3}, Node.PATH);
        });
        return this;
    }

    End accept(ConnectionId id) {
        node.run(() -> {
            pair = node.own(node.own(id).createPair(node.domain, config()));
            id.accept(new byte[] {4, 5}, Node.PATH, this);
        });
        return this;
    }

    End unconnected() {
        node.run(() -> pair = node.own(node.domain.createReliablePair(config())));
        return this;
    }

    End established() throws InterruptedException {
        expectEvent("established");
        return this;
    }

    private void expectEvent(String expected) throws InterruptedException {
        String event = Node.take(events);
        if (!event.equals(expected)) {
            throw new AssertionError("expected " + expected + " but got " + event);
        }
    }

    private QueuePairConfig config() {
        return new QueuePairConfig(node.queue, this, 256, 256, 64);
    }

    /** Posts a batch and flushes it. */
    void post(Poster poster) {
        node.run(() -> {
            if (!poster.post(pair)) {
                throw new AssertionError("a post was declined");
            }
            pair.flush();
        });
    }

    void send(long id, MemoryRegion source, int length) {
        post(it -> it.send(id, source.segment(), 0, length, source.localKey(), Post.SIGNALLED, 0));
    }

    void receive(long id, MemoryRegion target) {
        post(it -> it.receive(id, target.segment(), 0, (int) target.segment().byteSize(), target.localKey()));
    }

    @Override
    public void onSent(long id) {
        sends.add(id + " sent");
    }

    @Override
    public void onSendFailed(long id, Status status) {
        sends.add(id + " " + status);
    }

    @Override
    public void onReceived(long id, int length) {
        receives.add(id + " received " + length);
    }

    @Override
    public void onImmediate(long id, int length, int immediate, boolean written) {
        receives.add(id + (written ? " written " : " received ") + length + " with " + immediate);
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        receives.add(id + " " + status);
    }

    @Override
    public void onBroken(Status status, String detail) {
        breaks.add(status + ": " + detail);
    }

    @Override
    public void onResolved() {
        events.add("resolved");
    }

    @Override
    public void onEstablished(byte[] privateData) {
        events.add("established");
    }

    @Override
    public void onRejected(byte[] privateData) {
        events.add("rejected");
    }

    @Override
    public void onFailed(DeviceException cause) {
        events.add(cause.fault() + ": " + cause.getMessage());
    }

    @Override
    public void onDisconnected() {
        events.add("disconnected");
    }
}
