import Select from "react-select";
import AsyncSelect from "react-select/async";
import { show, useAnswers } from "./react.jsx";
import { EXTRAS, findTowns, FIRST_EXTRAS, PLOTS, SERVICES } from "./shared.js";

function Page() {
  const [, set, submit] = useAnswers({ multiple: FIRST_EXTRAS });
  const one = (name) => (option) => set(name)(option?.value);
  return (
    <form onSubmit={submit}>
      <label>Service</label>
      <Select name="service" options={SERVICES} isSearchable={false} onChange={one("select")} />
      <label htmlFor="plot">Plot</label>
      <Select inputId="plot" options={PLOTS} onChange={one("long")} />
      <label id="extras">Extras</label>
      <Select
        aria-labelledby="extras"
        isMulti
        options={EXTRAS}
        defaultValue={EXTRAS.slice(0, 1)}
        onChange={(all) => set("multiple")(all.map(({ value }) => value))}
      />
      <label>
        Town <AsyncSelect loadOptions={findTowns} onChange={one("autocomplete")} />
      </label>
      <button>Book</button>
    </form>
  );
}

show(<Page />);
