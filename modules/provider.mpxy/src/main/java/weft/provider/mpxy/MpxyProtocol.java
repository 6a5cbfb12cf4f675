package weft.provider.mpxy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import weft.device.Device;
import weft.device.Setting;
import weft.fabric.EndpointKind;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;

/** Makes mpxy's links and listeners. */
record MpxyProtocol(ProtocolContext fabric, Proxy proxy) implements Protocol {
    // A wait that only spins can keep the daemon off the core. ProxyQueue's wait yields instead.
    static final Setting<Integer> NO_SPINNING = Setting.ofInt("mpxy.spin", 0, 0, 0, "Always 0.");

    @Override
    public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
        return new ProxyLink(session, proxy, remote, null, privateData);
    }

    @Override
    public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
        List<Device> serving = requests.candidatesAt(local.getAddress());
        String names = serving.stream().map(Device::name).collect(Collectors.joining(","));
        // The fabric's own queue enforces the backlog, which does not count requests that the program holds.
        ByteBuffer request = Mix.request(MixOp.LISTEN, 0).putInt(28, Integer.MAX_VALUE);
        Mix.putText(Mix.putAddress(request, 8, local), 32, Mix.NAMES_BYTES, names);
        int port = proxy.listen(request, new Proxy.Handler() {
            @Override
            public void onEvent(MixEvent event) {
                onRequest(event, requests, serving);
            }

            @Override
            public void onDaemonLost(String why) {
                requests.close();
            }
        });
        return new BoundPort(new InetSocketAddress(local.getAddress(), port), serving, () -> proxy.stopListening(port));
    }

    private void onRequest(MixEvent request, RequestSink queue, List<Device> devices) {
        Optional<Device> device =
                devices.stream().filter(it -> it.name().equals(request.text())).findFirst();
        if (device.isEmpty()) {
            proxy.end(MixOp.CM_REJECT, request.connection(), CloseReason.BUSY.in(Mcm.Op.REJ_CM));
        } else if (request.content().stream() != (queue.options().kind() == EndpointKind.STREAM)) {
            fabric.counters().increment("requests_of_another_kind");
            proxy.end(MixOp.CM_REJECT, request.connection(), CloseReason.WRONG_KIND.in(Mcm.Op.REJ_CM));
        } else {
            new ProxyRequest(device.get(), request).offerTo(queue);
        }
    }

    /** A connection request that waits for the program. */
    private final class ProxyRequest implements InboundConnection, Proxy.Handler {
        private final Device device;
        private final MixEvent request;
        private Runnable withdraw = () -> {};

        ProxyRequest(Device device, MixEvent request) {
            this.device = device;
            this.request = request;
        }

        void offerTo(RequestSink queue) {
            if (proxy.handOver(request.connection(), this)) {
                withdraw = queue.offer(this);
            }
        }

        @Override
        public void onEvent(MixEvent event) {
            withdraw.run();
        }

        @Override
        public void onDaemonLost(String why) {
            withdraw.run();
        }

        @Override
        public Device device() {
            return device;
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return request.remote();
        }

        @Override
        public byte[] privateData() {
            return request.content().data();
        }

        @Override
        public Link accept(Session session, byte[] privateData) {
            return new ProxyLink(session, proxy, request.remote(), request, privateData);
        }

        @Override
        public void reject(byte[] privateData) {
            proxy.end(MixOp.CM_REJECT, request.connection(), Mcm.of(Mcm.Op.REJ_USER, privateData));
        }

        @Override
        public void refuse() {
            proxy.end(MixOp.CM_REJECT, request.connection(), CloseReason.BUSY.in(Mcm.Op.REJ_CM));
        }

        @Override
        public String state() {
            return "ACCEPTING";
        }
    }
}
