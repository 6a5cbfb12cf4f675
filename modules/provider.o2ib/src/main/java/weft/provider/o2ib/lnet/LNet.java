package weft.provider.o2ib.lnet;

import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.FabricException;

/** Starts LNet nodes on an {@code o2ib} fabric. Thread-safe. */
public interface LNet {
    /**
     * Starts a node, which listens for others and answers their pings.
     *
     * @param local one IPv4 address of this host, by which the others will know it; Lustre's port is 987
     * @param queue where its operations complete
     */
    LNetNode start(Address local, CompletionQueue queue) throws FabricException;
}
