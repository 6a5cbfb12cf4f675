import org.jspecify.annotations.NullMarked;

/** uDAPL's socket connection manager: reliable and datagram queue pairs, set up over TCP. */
@NullMarked
module weft.provider.scm {
    requires static org.jspecify;
    requires weft.base;
    requires weft.provider.support;

    provides weft.fabric.spi.FabricProvider with
            weft.provider.scm.ScmProvider;
}
