package weft.conformance.device;

import static weft.conformance.internal.DeviceTrait.ANY_MEMORY;
import static weft.conformance.internal.DeviceTrait.ATOMICS;

import java.io.IOException;
import weft.conformance.internal.MappedFile;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;

/** A device that copies in software meets the end of a truncated file, where an adapter would have pinned the pages. */
public abstract class TruncationContract {
    private static final int SIZE = 5000;

    private interface Operation {
        void post(TestPair port, MemoryRegion local, MemoryRegion remote);
    }

    @OnEachDevice(on = ANY_MEMORY)
    void aWriteFailsWithEitherEndTruncated(DeviceRig rig) throws IOException {
        failsAlone(rig, (port, local, remote) -> port.write(1, local, SIZE, remote.address(), remote.remoteKey()));
    }

    @OnEachDevice(on = ANY_MEMORY)
    void aReadFailsWithEitherEndTruncated(DeviceRig rig) throws IOException {
        failsAlone(rig, (port, local, remote) -> port.read(1, local, SIZE, remote.address(), remote.remoteKey()));
    }

    @OnEachDevice(on = {ANY_MEMORY, ATOMICS})
    void anAtomicFailsWithEitherEndTruncated(DeviceRig rig) throws IOException {
        failsAlone(rig, (port, local, remote) -> port.fetchAdd(1, local, remote.address(), remote.remoteKey(), 1));
        failsAlone(rig, (port, local, remote) -> {
            long address = remote.address();
            int key = remote.remoteKey();
            port.flush(port.pair()
                    .compareAndSwap(1, local.segment(), 0, local.localKey(), address, key, 0, 1, Post.SIGNALLED));
        });
    }

    private static void failsAlone(DeviceRig rig, Operation operation) throws IOException {
        DeviceRig.Link healthy = rig.connect();
        TestPair port = rig.connect().near();
        operation.post(port, truncated(rig.client), rig.server.allocate(SIZE));
        port.expectSendFailure(1, Status.LOCAL_PROTECTION);

        port = rig.connect().near();
        operation.post(port, rig.client.allocate(SIZE), truncated(rig.server));
        port.expectSendFailure(1, Status.REMOTE_ACCESS);
        ConnectionContract.exchange(healthy.near(), healthy.far());
    }

    private static MemoryRegion truncated(Side side) throws IOException {
        return side.ownLast(side.domain.register(MappedFile.truncated(SIZE), Side.ALL_RIGHTS));
    }
}
