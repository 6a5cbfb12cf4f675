package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.conformance.internal.DeviceTrait.EXCHANGED_ADDRESSES;
import static weft.conformance.internal.DeviceTrait.REAL;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Examples;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;
import weft.device.QueuePairAddress;

/** Devices, adapters and memory regions. */
public abstract class AdapterContract {
    private static final InetAddress NOBODYS = InetAddress.ofLiteral("192.0.2.1");

    @OnEachDevice
    void describesItself(DeviceRig rig) {
        assertThat(rig.client.device.name())
                .isEqualTo(rig.testbed.client().device().name());
        assertThat(rig.client.device.reaches(rig.server.address)).isTrue();
        assertThat(rig.limits.mtu()).isIn(256, 512, 1024, 2048, 4096);
        assertThat(rig.limits.queueDepth()).isGreaterThanOrEqualTo(DeviceRig.DEPTH);
        assertThat(rig.limits.reads()).isGreaterThanOrEqualTo(DeviceRig.PATH.readsServed());
        assertThat(rig.limits.requestData()).isPositive();
        assertThat(rig.limits.replyData()).isPositive();
    }

    @OnEachDevice
    void anAdapterIsAlwaysTheSameObject(DeviceRig rig) throws IOException {
        DeviceRig.Link link = rig.connect();
        assertThat(rig.client.device.adapter(rig.client.address)).isSameAs(rig.client.adapter);
        assertThat(link.near().id().adapter()).isSameAs(rig.client.adapter);
        assertThat(link.far().id().adapter()).isSameAs(rig.server.adapter);
    }

    @OnEachDevice
    void refusesAnAddressThatIsNotThisMachines(DeviceRig rig) {
        assertThatThrownBy(() -> rig.server.device.adapter(NOBODYS)).satisfies(fault(Fault.BAD_ADDRESS));
        assertThatThrownBy(() -> new TestListener(rig.server, new InetSocketAddress(NOBODYS, 0)))
                .satisfies(fault(Fault.BAD_ADDRESS));
    }

    @OnEachDevice
    void allocatesZeroedAlignedMemoryEvenAfterReuse(DeviceRig rig) {
        Examples.forAll(12, () -> Examples.sizes(1, 1 << 18), size -> {
            MemoryRegion region = rig.client.allocate(size);
            assertThat(region.segment().byteSize()).isGreaterThanOrEqualTo((long) size);
            assertThat(region.segment().address() % 4096).isZero();
            assertThat(region.localKey()).isNotEqualTo(MemoryRegion.NO_KEY);
            Bytes.checkUntouched(region.segment());
            region.segment().fill((byte) 1);
            rig.reset();
        });
    }

    @OnEachDevice(on = REAL)
    void allocatedMemoryIsAccessibleToEveryThread(DeviceRig rig) throws IOException {
        assertThat(rig.client.allocate(1).segment().isAccessibleBy(new Thread(() -> {})))
                .isTrue();
    }

    @OnEachDevice
    void anImpossibleAllocationIsRefusedAndHarmsNothing(DeviceRig rig) throws IOException {
        assertThatThrownBy(() -> rig.client.allocate(1L << 50)).satisfies(fault(Fault.NO_RESOURCES));
        Bytes.checkUntouched(rig.client.allocate(64).segment());
    }

    @OnEachDevice(on = EXCHANGED_ADDRESSES)
    void queuePairsHaveDistinctAddresses(DeviceRig rig) throws IOException {
        List<QueuePairAddress> addresses = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Side side = i % 2 == 0 ? rig.client : rig.server;
            addresses.add(side.port().create().pair().address());
        }
        assertThat(addresses).doesNotHaveDuplicates().allMatch(it -> it.number() >>> 24 == 0 && it.lid() >>> 16 == 0);
    }

    static Consumer<Throwable> fault(Fault expected) {
        return thrown -> {
            assertThat(thrown)
                    .isInstanceOfSatisfying(
                            DeviceException.class, e -> assertThat(e.fault()).isEqualTo(expected));
            assertThat(thrown.getMessage()).isNotBlank().hasLineCount(1);
        };
    }
}
