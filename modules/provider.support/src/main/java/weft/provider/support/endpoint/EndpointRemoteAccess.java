package weft.provider.support.endpoint;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import weft.device.Access;
import weft.fabric.Capability;
import weft.fabric.Exposure;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.ProgressQueue;

/** Queues a {@code MESSAGE} endpoint's operations on its peer's memory. */
final class EndpointRemoteAccess implements RemoteAccess {
    private final MessageEndpoint endpoint;
    private final Regions regions;
    private final boolean writes;
    private final boolean reads;
    private final boolean atomics;

    private record ExposedPart(Region part, RemoteRegion remote) implements Exposure {
        @Override
        public void close() {
            part.close();
        }
    }

    EndpointRemoteAccess(MessageEndpoint endpoint, Regions regions) {
        this.regions = regions;
        Set<Capability> capabilities = endpoint.provider.capabilities();
        this.endpoint = endpoint;
        this.writes = capabilities.contains(Capability.REMOTE_WRITE);
        this.reads = capabilities.contains(Capability.REMOTE_READ);
        this.atomics = capabilities.contains(Capability.ATOMICS);
        require(writes || reads || atomics, "remote access");
    }

    @Override
    public RemoteRegion expose(Region region) throws FabricException {
        endpoint.queue.enter();
        try {
            endpoint.lifecycle.requireUp();
            if (regions.access(region).isEmpty()) {
                throw new IllegalArgumentException("cannot expose a region that gives peers no rights; give it"
                        + " Access.REMOTE_READ, REMOTE_WRITE or REMOTE_ATOMIC");
            }
            return endpoint.link().expose(region);
        } catch (IOException e) {
            throw Failures.cannot("expose a region to " + endpoint.remoteAddress(), e);
        } finally {
            endpoint.queue.exit();
        }
    }

    @Override
    public Exposure expose(Region region, long offset, long length, Access... rights) throws FabricException {
        Region part = regions.part(region, offset, length, Set.copyOf(Arrays.asList(rights)));
        try {
            return new ExposedPart(part, expose(part));
        } catch (FabricException | RuntimeException e) {
            part.close();
            throw e;
        }
    }

    @Override
    public boolean write(
            MemorySegment source, long offset, int length, RemoteRegion target, long targetOffset, long context) {
        require(writes, "remote writes");
        endpoint.checkSource(source, offset, length);
        return post(Operation.Type.WRITE, source, offset, length, target, targetOffset, 0, 0, context);
    }

    @Override
    public boolean writeAndNotify(
            MemorySegment source,
            long offset,
            int length,
            RemoteRegion target,
            long targetOffset,
            int value,
            long context) {
        require(writes, "remote writes");
        endpoint.checkSource(source, offset, length);
        return post(Operation.Type.WRITE_AND_NOTIFY, source, offset, length, target, targetOffset, value, 0, context);
    }

    @Override
    public boolean read(
            MemorySegment target, long offset, int length, RemoteRegion source, long sourceOffset, long context) {
        require(reads, "remote reads");
        endpoint.checkSource(target, offset, length);
        BufferChecks.writable(target);
        return post(Operation.Type.READ, target, offset, length, source, sourceOffset, 0, 0, context);
    }

    @Override
    public boolean fetchAdd(RemoteRegion target, long targetOffset, long addend, long context) {
        return postAtomic(Operation.Type.FETCH_ADD, target, targetOffset, addend, 0, context);
    }

    @Override
    public boolean compareAndSwap(
            RemoteRegion target, long targetOffset, long expected, long replacement, long context) {
        return postAtomic(Operation.Type.COMPARE_AND_SWAP, target, targetOffset, replacement, expected, context);
    }

    private boolean postAtomic(
            Operation.Type type, RemoteRegion target, long targetOffset, long operand, long expected, long context) {
        require(atomics, "atomics");
        if (targetOffset % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    "an atomic needs an offset that is a multiple of 8, not " + targetOffset);
        }
        return post(type, MemorySegment.NULL, 0, Long.BYTES, target, targetOffset, operand, expected, context);
    }

    private boolean post(
            Operation.Type type,
            MemorySegment buffer,
            long offset,
            int length,
            RemoteRegion region,
            long regionOffset,
            long operand,
            long expected,
            long context) {
        long address = region.address() + regionOffset;
        ProgressQueue queue = endpoint.queue;
        queue.enter();
        try {
            endpoint.checkSendOrder();
            if (!queue.reserve(endpoint.sends)) {
                return false;
            }
            if (endpoint.accessDirectly(type, buffer, offset, length, address, region.key())) {
                endpoint.sends.completeAtOnce(type.completion, context, length);
                return true;
            }
            Operation operation = endpoint.sends.add(type, buffer, offset, length, context);
            operation.remoteAddress = address;
            operation.remoteKey = region.key();
            operation.operand = operand;
            operation.expected = expected;
            queue.schedule(endpoint.lifecycle);
            return true;
        } finally {
            queue.exit();
        }
    }

    private void require(boolean offered, String what) {
        if (!offered) {
            throw new UnsupportedOperationException(endpoint.provider.name() + " has no " + what);
        }
    }
}
