package weft.device.sim;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import weft.device.Adapter;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Settings;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.WorkQueue;

/** One machine with a reliable queue pair, which polls whenever it is woken and writes down what it is told. */
final class Side implements WorkHandler {
    static final Settings DEFAULTS = Settings.of(Map.of());

    final Machine machine;
    final Host host;
    final ProtectionDomain domain;
    final ReliablePair pair;
    final List<String> told = new ArrayList<>();

    private final WorkQueue queue;

    Side(Machine machine) throws IOException {
        this.machine = machine;
        host = machine.device().openHost(DEFAULTS);
        Adapter adapter = machine.device().open(host, DEFAULTS).adapter(machine.address());
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        queue = adapter.createWorkQueue(lock, this::drain);
        domain = adapter.createDomain();
        pair = domain.createReliablePair(new QueuePairConfig(queue, this, 16, 16, 0));
        pair.receiveEmpty(16);
        pair.flush();
        drain();
    }

    void connect(Side other) throws IOException {
        PathOptions options = new PathOptions(0, 0, 0, 7, PathOptions.FOR_EVER);
        pair.connect(other.pair.address(), options);
        other.pair.connect(pair.address(), options);
    }

    void send(long id) {
        pair.send(id, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, Post.SIGNALLED, 0);
        pair.flush();
    }

    private void drain() {
        do {
            queue.poll();
        } while (!queue.arm());
    }

    @Override
    public void onSent(long id) {
        told.add("sent " + id);
    }

    @Override
    public void onSendFailed(long id, Status status) {
        told.add(status + " " + id);
    }

    @Override
    public void onReceived(long id, int length) {
        told.add("received");
    }

    @Override
    public void onReceiveFailed(long id, Status status) {}

    @Override
    public void onBroken(Status status, String detail) {
        told.add("broken " + status);
    }
}
