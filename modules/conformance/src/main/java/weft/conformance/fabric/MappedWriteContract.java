package weft.conformance.fabric;

import static weft.fabric.Capability.MAPPED_WRITES;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.OnEachFabric;
import weft.device.Access;
import weft.fabric.MappedWrites;
import weft.fabric.Reason;
import weft.fabric.Region;

/** Direct writes beside a stream. */
public abstract class MappedWriteContract {
    private static final int SIZE = 300_000;
    private static final long BASE = 1L << 40;

    private static FabricRig.Link connect(FabricRig rig) throws IOException {
        return rig.provider.name().equals("rsocket")
                ? rig.connect(rig.options.withSetting("rsocket.iomap_size", "2"))
                : rig.connect();
    }

    private static MemorySegment map(FabricRig.Link link, int size, long offset) throws IOException {
        Region region = link.far().node.fabric.allocate(size, Access.REMOTE_WRITE);
        link.far().endpoint.mappedWrites().map(region, offset);
        link.far().tell(link.near(), 1);
        return region.segment();
    }

    private static void write(FabricRig.Link link, MemorySegment source, long offset) throws IOException {
        MappedWrites writes = link.near().endpoint.mappedWrites();
        int length = (int) source.byteSize();
        int[] done = {0};
        FabricRig rig = link.near().node.rig;
        rig.await(
                "room for a mapped write",
                () -> (done[0] += writes.write(source, done[0], length - done[0], offset + done[0])) == length);
        link.near().tell(link.far(), 1);
    }

    @OnEachFabric(value = STREAM, needs = MAPPED_WRITES)
    void writesLandBeforeLaterStreamBytes(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig);
        MemorySegment memory = map(link, SIZE, BASE);
        MemorySegment model = Bytes.zeros(SIZE);
        Examples.forAll(10, () -> Examples.sizes(1, SIZE), length -> {
            int offset = (SIZE - length) / (1 + length % 3);
            write(link, Bytes.fill(model.asSlice(offset, length), length), BASE + offset);
            Bytes.checkEqual(memory, model, "first wrong byte");
        });
    }

    @OnEachFabric(value = STREAM, needs = MAPPED_WRITES)
    void anUnmappedOffsetIsRefusedHarmlessly(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig);
        MemorySegment memory = map(link, 100, BASE);
        FabricRig.expectFailure(() -> write(link, Bytes.of(1, 0), BASE - 1), Reason.ACCESS_DENIED);
        FabricRig.expectFailure(() -> write(link, Bytes.of(1, 0), BASE + 100), Reason.ACCESS_DENIED);
        write(link, Bytes.of(100, 0), BASE);
        Bytes.check(memory, 0);
    }

    @OnEachFabric(value = STREAM, needs = MAPPED_WRITES)
    void aFullTableTakesMoreAfterUnmapping(FabricRig rig) throws IOException {
        FabricRig.Link link = connect(rig);
        map(link, 100, 0);
        map(link, 100, 1000);
        FabricRig.expectFailure(() -> map(link, 100, 2000), Reason.NO_RESOURCES);
        link.far().endpoint.mappedWrites().unmap(0);
        MemorySegment memory = map(link, 100, 2000);
        write(link, Bytes.of(100, 0), 2000);
        Bytes.check(memory, 0);
    }
}
