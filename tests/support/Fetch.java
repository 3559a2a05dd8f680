/** Prints what each URL gives. */
public class Fetch {
    public static void main(String[] urls) throws Exception {
        for (String url : urls)
            java.net.URI.create(url).toURL().openStream().transferTo(System.out);
    }
}
