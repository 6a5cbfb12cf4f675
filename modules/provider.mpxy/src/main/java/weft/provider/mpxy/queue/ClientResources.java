package weft.provider.mpxy.queue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.ProtectionDomain;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.quota.Account;
import weft.provider.mpxy.quota.Cost;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.wire.MixIdTable;
import weft.provider.mpxy.wire.MixRings;

/** One client's regions, completion queues and queue pairs. Ids are valid only here, so no client can name another's. */
public final class ClientResources {
    private final MixIdTable<DaemonQueuePair> pairs = new MixIdTable<>();
    private final MixIdTable<DaemonRegion> regions = new MixIdTable<>();
    private final MixIdTable<Set<DaemonQueuePair>> queues = new MixIdTable<>();
    private final Map<DaemonPort, ProtectionDomain> domains = new LinkedHashMap<>();
    private final Consumer<DaemonQueuePair> activate = DaemonQueuePair::activate;
    private final DaemonRuntime runtime;
    private final DaemonQueuePair.Owner owner;
    private final Account account;
    private final ClientChannels channels;

    public ClientResources(
            DaemonRuntime runtime, DaemonQueuePair.Owner owner, Account account, ClientChannels channels) {
        this.runtime = runtime;
        this.owner = owner;
        this.account = account;
        this.channels = channels;
    }

    /** Each client has its own protection domains, so that its peers cannot use another client's keys. */
    private ProtectionDomain domain(DaemonPort port) throws DeviceException {
        ProtectionDomain domain = domains.get(port);
        if (domain == null) {
            domain = port.adapter.createDomain();
            domains.put(port, domain);
        }
        return domain;
    }

    /**
     * Maps the memory that came with a request, and charges {@code cost} until it is released. If the request is
     * refused, that memory is dropped.
     */
    private MixWindow takeWindow(long size, Cost cost) throws DeviceException {
        try {
            account.requireRoom(Cost.registration(size)); // Even a brief mapping could take every address.
            account.charge(cost);
        } catch (DeviceException e) {
            channels.dropWindow();
            throw e;
        }
        try {
            MixWindow window = channels.takeWindow(size);
            return new MixWindow(window.memory(), () -> {
                account.refund(cost);
                window.release().run();
            });
        } catch (IOException | RuntimeException e) {
            account.refund(cost);
            throw new DeviceException(Fault.NO_RESOURCES, "the daemon cannot map it: " + e.getMessage(), e);
        }
    }

    /**
     * Registers the memory that came with the request or, unless {@code partOf} is 0, a part of that region. A part of
     * the size 0 is all from its offset on.
     */
    public DaemonRegion createRegion(DaemonPort port, long size, int partOf, long offset, Set<Access> access)
            throws DeviceException {
        DaemonRegion.Mapping mapping;
        MemorySegment memory;
        if (partOf == 0) {
            MixWindow window = takeWindow(size, Cost.MAPPING);
            mapping = new DaemonRegion.Mapping(window);
            memory = window.memory();
        } else {
            DaemonRegion whole = own(regions.get(partOf), "region", partOf);
            long rest = whole.memory.byteSize() - offset;
            if (offset < 0 || rest < 1 || size < 0 || size > rest) {
                throw new DeviceException(
                        Fault.PROTOCOL, "region " + partOf + " has no " + size + " bytes at " + offset);
            }
            mapping = whole.mapping;
            memory = whole.memory.asSlice(offset, size == 0 ? rest : size);
        }
        mapping.retain();
        DaemonRegion region;
        try {
            region = new DaemonRegion(regions.nextId(), port, domain(port), account, mapping, memory, access);
        } catch (DeviceException | RuntimeException e) {
            mapping.release();
            throw e;
        }
        regions.put(region.id, region);
        runtime.count(DaemonCounter.MR_CREATE);
        return region;
    }

    /** Returns false if a post still uses the region. */
    public boolean freeRegion(int id) throws DeviceException {
        DaemonRegion region = own(regions.get(id), "region", id);
        if (region.posts > 0) {
            return false;
        }
        free(region);
        return true;
    }

    public int createQueue() throws DeviceException {
        account.charge(Cost.QUEUE);
        int id = queues.nextId();
        queues.put(id, new HashSet<>());
        runtime.count(DaemonCounter.CQ_CREATE);
        return id;
    }

    /** Returns false if a queue pair still uses the completion queue. */
    public boolean freeQueue(int id) throws DeviceException {
        if (!own(queues.get(id), "completion queue", id).isEmpty()) {
            return false;
        }
        removeQueue(id);
        return true;
    }

    public int createPair(DaemonPort port, int queueId, int sends, int receives) throws IOException {
        Set<DaemonQueuePair> queue = own(queues.get(queueId), "completion queue", queueId);
        if (sends < 1 || sends > port.sendDepth() || receives < 1 || receives > port.receiveDepth()) {
            throw new ProtocolException("queues of " + sends + " and " + receives + " entries are out of range");
        }
        MixWindow window =
                takeWindow(MixRings.bytes(sends, receives), Cost.pair(sends, receives, port.adapter.heapPerPair()));
        DaemonQueuePair pair;
        try {
            MixRings rings = new MixRings(window.memory(), sends, receives);
            pair = new DaemonQueuePair(
                    runtime, owner, pairs.nextId(), port, domain(port), regions, queue, window, rings);
        } catch (DeviceException | RuntimeException e) {
            window.release().run();
            throw e;
        }
        pairs.put(pair.id, pair);
        runtime.count(DaemonCounter.QP_CREATE);
        pair.activate();
        return pair.id;
    }

    public @Nullable DaemonQueuePair findPair(int id) {
        return pairs.get(id);
    }

    public DaemonQueuePair pair(int id) throws DeviceException {
        return own(pairs.get(id), "queue pair", id);
    }

    public void onDoorbell(int doorbell) {
        pairs.forDoorbell(doorbell, activate);
    }

    public void free(DaemonQueuePair pair) {
        pair.close();
        pairs.remove(pair.id);
        runtime.count(DaemonCounter.QP_FREE);
    }

    private void free(DaemonRegion region) {
        region.close();
        regions.remove(region.id);
        runtime.count(DaemonCounter.MR_FREE);
    }

    private void removeQueue(int id) {
        queues.remove(id);
        account.refund(Cost.QUEUE);
        runtime.count(DaemonCounter.CQ_FREE);
    }

    public void close() {
        pairs.all().forEach(this::free);
        queues.ids().forEach(this::removeQueue);
        regions.all().forEach(this::free);
        domains.values().forEach(ProtectionDomain::close);
    }

    public void describe(Map<String, Object> row) {
        row.put("queue_pairs", (long) pairs.size());
        row.put("regions", (long) regions.size());
        row.put("heap", account.held().heap());
        row.put("objects", account.held().objects());
        row.put("bytes", account.held().bytes());
    }

    /** Returns the object that a client's id led to, and refuses the request if there is none. */
    public static <T> T own(@Nullable T object, String what, int id) throws DeviceException {
        if (object == null) {
            throw new DeviceException(Fault.PROTOCOL, "this client has no " + what + " " + id);
        }
        return object;
    }
}
