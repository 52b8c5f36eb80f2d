set -e
[ -e target/built ] && [ -z "$(find pom.xml src -newer target/built)" ] && exit
rm -rf target
mvn --batch-mode --quiet compile dependency:copy-dependencies
touch target/built
